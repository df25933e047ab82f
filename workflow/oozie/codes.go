package oozie

// Oozie's codes for a definition that cannot be read at all.
const (
	CodeUnreadable    = "E0710"
	CodeTooLong       = "E0736"
	CodeSchema        = "E0701"
	CodeUnknownAction = "E0723"
	CodeBadInclude    = "E1002"
)

// Oozie's other error codes, which people and scripts look for.
const (
	codeBadParameter     = "E0302"
	codeDoctype          = "E0700"
	codeBadAttribute     = "E0703"
	codeDuplicateNode    = "E0705"
	codeSelfTransition   = "E0706"
	codeBadName          = "E0724"
	codeUnpairedFork     = "E0730"
	codeForkWithoutJoin  = "E0733"
	codeEndInFork        = "E0737"
	codeMissingParameter = "E0738"
	codeEmptyParameter   = "E0739"
	codeJoinWithoutFork  = "E0742"
	codeEnteredTwice     = "E0743"
	codeRepeatedPath     = "E0744"
	codeSeveralJoins     = "E0757"
	codeSharedJoin       = "E0758"
	codeBadProperty      = "E0803"
	codeReservedProperty = "E0808"
	codeDuplicateMember  = "E1304"
	codeBadBundle        = "E1310"
	codeNoMember         = "E1318"
	codeOldMember        = "E1319"
)
