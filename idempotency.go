package reins

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/reins/reins/internal/store"
)

const maxKeyBytes = 255

// digest is equal for prompts that ask the same. One with no key needs none.
func (p Prompt) digest() string {
	if p.Key == "" {
		return ""
	}
	sum := sha256.New()
	// Digests are stored, so a field added here must leave no trace when it is zero.
	_ = json.NewEncoder(sum).Encode([]any{p.Text, string(p.Schema), p.Timeout, p.Wait, p.Settings})
	for _, a := range p.Attachments {
		fmt.Fprintf(sum, "%q %q %x", a.Name, a.MediaType, sha256.Sum256(a.Data))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// earlier returns the run that was submitted under the parcel's key, or [ErrNotFound].
func (s *Session) earlier(ctx context.Context, p store.Parcel) (*Run, error) {
	if p.Key == "" {
		return nil, ErrNotFound
	}
	receipt, err := s.rt.store.Receipt(ctx, s.id, p.Key)
	if err != nil {
		return nil, s.wrap(err)
	}
	if receipt.Digest != p.Digest {
		return nil, invalid("the idempotency key %q went with another prompt, that of run %s; use a new key for each", p.Key, receipt.Run)
	}
	return s.Run(receipt.Run), nil
}
