package store

import (
	"bytes"
	"reflect"
	"strings"
	"unicode/utf8"
)

// PostgreSQL's text cannot hold NUL or invalid UTF-8, which a path or a harness's
// id can. Such a byte is stored as the rune escapes+byte, at the end of the last
// private plane, and so is each byte of a rune that is itself in that range.
const (
	escapes = 0x10FF00
	// escapeLead is how the UTF-8 of every such rune begins.
	escapeLead = "\xf4\x8f"
)

func escape(text string) string {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") && !strings.Contains(text, escapeLead) {
		return text
	}
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r >= escapes || r == utf8.RuneError && size == 1 {
			r, size = escapes+rune(text[0]), 1
		}
		escaped.WriteRune(r)
		text = text[size:]
	}
	return escaped.String()
}

func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte(escapeLead)) {
		return text
	}
	var plain []byte
	for _, r := range string(text) {
		if r >= escapes {
			plain = append(plain, byte(r-escapes))
		} else {
			plain = utf8.AppendRune(plain, r)
		}
	}
	return plain
}

// escapeAll returns a copy of args, with every kind of string escaped.
func escapeAll(args []any) []any {
	escaped := make([]any, len(args))
	for i, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			arg = escape(value.String())
		}
		escaped[i] = arg
	}
	return escaped
}
