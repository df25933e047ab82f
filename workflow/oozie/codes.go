package oozie

// Oozie's error codes, which people and scripts look for.
const (
	CodeUnreadable = "E0710"
	CodeTooLong    = "E0736"

	codeBadParameter = "E0302"
	codeBadProperty  = "E0803"
)
