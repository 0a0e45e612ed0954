package sandbox

import (
	"fmt"
	"os"
)

func active([]string) (Backstop, error) {
	if _, err := os.Stat(seatbeltPath); err != nil {
		return Backstop{}, fmt.Errorf("this machine has no sandbox: %w", err)
	}
	return Backstop{Name: "sandbox-exec", Caveat: "This sandbox is untested.", wrap: seatbelt}, nil
}
