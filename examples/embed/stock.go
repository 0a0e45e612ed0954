package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reins/reins/tool"
)

// A stock has the number of each item on the shelves.
type stock map[string]int

// tool serves every harness, pocket or built in. Its schema comes from the struct,
// and as it is read-only, nobody is asked.
func (s stock) tool() tool.Tool {
	type query struct {
		Item string `json:"item" jsonschema:"its name in the singular, such as kettle"`
	}
	return tool.NewReadOnly("stock_count", "Count how many of an item the shop has in stock.",
		func(_ context.Context, _ tool.Call, q query) (string, error) {
			n, sold := s[q.Item]
			if !sold { // the model reads this, and can try again
				return "", fmt.Errorf("the shop sells no %q, only %q", q.Item, slices.Sorted(maps.Keys(s)))
			}
			return fmt.Sprintf("%d in stock", n), nil
		})
}
