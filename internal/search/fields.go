package search

import "strings"

// fields are the parts of a doc: its name, the first sentence of its
// description, the other sentences, and its schema.
type fields[T any] [4]T

// fieldWeights say what a word counts for in each.
var fieldWeights = fields[float64]{2.5, 1.5, 0.5, 0.4}

// fieldsOf leaves out boilerplate, such as a list of status codes: any sentence
// after the first that several descriptions share.
func fieldsOf(docs []Doc) []fields[string] {
	const several = 3
	split, uses := map[string][]string{}, map[string]int{}
	for _, doc := range docs {
		if split[doc.Description] == nil {
			split[doc.Description] = sentences(doc.Description)
			for _, sentence := range split[doc.Description] {
				uses[sentence]++
			}
		}
	}
	texts := make([]fields[string], len(docs))
	for i, doc := range docs {
		var rest []string
		for _, sentence := range split[doc.Description][1:] {
			if uses[sentence] < several {
				rest = append(rest, sentence)
			}
		}
		texts[i] = fields[string]{doc.Name, split[doc.Description][0], strings.Join(rest, " "), schemaText(doc.Schema)}
	}
	return texts
}

// sentences returns at least one, even for no text.
func sentences(text string) []string {
	found := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), ". ", "\n"), "\n")
	for i, sentence := range found {
		found[i] = strings.Trim(sentence, ". \t\r")
	}
	return found
}
