package main

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

// minMemoryLimit also catches a size that lacks its unit.
const minMemoryLimit = 32_000_000

// byteSize is the value of --memory-limit; 0 while it is not given.
type byteSize int64

func addMemoryLimitFlag(cmd *cobra.Command, limit *byteSize) {
	cmd.Flags().Var(sizeFlag{(*int64)(limit), minMemoryLimit}, "memory-limit",
		"let one Hive JOB use `SIZE` before it spills to disk (default 40% of the memory)")
}

// sizeFlag reads a number of bytes with its unit.
type sizeFlag struct {
	bytes *int64
	least uint64
}

func (f sizeFlag) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < f.least || size > math.MaxInt64 {
		value, prefix := humanize.ComputeSI(float64(f.least))
		return fmt.Errorf("write a size of at least %g%sB, such as 4GB", value, prefix)
	}
	*f.bytes = int64(size)
	return nil
}

func (f sizeFlag) String() string {
	if *f.bytes == 0 {
		return ""
	}
	return humanize.Bytes(uint64(*f.bytes))
}

func (sizeFlag) Type() string { return "size" }
