// Package acceptance runs other people's Oozie applications, unchanged, with the built flowd binary.
//
// The applications are not part of the project, and a test is skipped when its application is absent. Wikimedia's
// are read from the checkout of wikimedia/analytics-refinery, at commit ab7f7322f7fc, that FLOWD_TEST_REFINERY names.
package acceptance
