package yaml

import _ "embed"

// Schema is a JSON Schema of the format, for editors. The reader has the last word: it also checks names and
// expressions, and takes words in any letter case.
//
//go:embed schema.json
var Schema string
