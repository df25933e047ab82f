package main

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

// minMemoryLimit also catches a size that lacks its unit.
const minMemoryLimit = 32_000_000

// byteSize is the value of --memory-limit; 0 while it is not given.
type byteSize int64

func addMemoryLimitFlag(cmd *cobra.Command, limit *byteSize) {
	cmd.Flags().Var(limit, "memory-limit", "let one Hive JOB use `SIZE` before it spills to disk (default 40% of the memory)")
}

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < minMemoryLimit || size > math.MaxInt64 {
		return errors.New("write a size of at least 32MB, such as 4GB")
	}
	*b = byteSize(size)
	return nil
}

func (b *byteSize) String() string {
	if *b == 0 {
		return ""
	}
	return humanize.Bytes(uint64(*b))
}

func (*byteSize) Type() string { return "size" }
