package chat

import (
	"fmt"
	"path/filepath"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/runner"
)

func (m *model) claim(f driver.Feature) driver.Claim {
	return m.opts.Claims(m.talk.info.Settings.Harness)[f]
}

// lack returns why the session's harness is without a feature, if its driver says that it is.
func (m *model) lack(f driver.Feature) (why string) {
	if claim := m.claim(f); claim.Reach == "" {
		return claim.Limit
	}
	return ""
}

// cautionPermission says so now if the next run could not keep to its permission.
func (m *model) cautionPermission() {
	s := m.settings()
	promise := string(s.Permission)
	if s.Mode != reins.ModeAgent {
		s.Permission, promise = reins.ReadOnly, string(s.Mode)+" mode"
	}
	why := m.lack(map[reins.Permission]driver.Feature{
		reins.Ask: driver.PermissionAsk, reins.Auto: driver.PermissionAuto,
		reins.NoShell: driver.PermissionNoShell, reins.ReadOnly: driver.PermissionReadOnly,
	}[s.Permission])
	if why != "" {
		m.page.warn(fmt.Sprintf("%s cannot keep to %s: %s.", s.Harness, promise, why))
	}
}

// cautionAttachment says so if the harness will not be handed the file itself.
func (m *model) cautionAttachment(a reins.Attachment) {
	feature := driver.FileInput
	if (driver.File{MediaType: runner.Describe(a.Name, a.MediaType, a.Data).MediaType}).IsImage() {
		feature = driver.ImageInput
	}
	if why := m.lack(feature); why != "" {
		m.page.warn(fmt.Sprintf("%s gets only the path of %s: %s.", m.settings().Harness, filepath.Base(a.Name), why))
	}
}
