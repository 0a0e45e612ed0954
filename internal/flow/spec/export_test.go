package spec

// Argv returns a command's words as they were written.
func (s *Step) Argv() (words []string) {
	if s.command != nil {
		for _, word := range s.command.words {
			words = append(words, word.source)
		}
	}
	return words
}
