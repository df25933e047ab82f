package orc

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// ORC's metadata is a handful of Protocol Buffers messages, of which few fields matter here. These are their numbers.
const (
	postscriptFooterLength  = 1
	postscriptCompression   = 2
	postscriptBlockSize     = 3
	postscriptVersion       = 4
	postscriptWriterVersion = 6
	postscriptMagic         = 8000

	footerHeaderLength  = 1
	footerContentLength = 2
	footerStripes       = 3
	footerTypes         = 4
	footerRows          = 6
	footerStatistics    = 7
	footerIndexStride   = 8
	footerEncryption    = 10
	footerCalendar      = 11

	stripeOffset       = 1
	stripeIndexLength  = 2
	stripeDataLength   = 3
	stripeFooterLength = 4
	stripeRows         = 5

	typeKind       = 1
	typeSubtypes   = 2
	typeFieldNames = 3
	typeLength     = 4
	typePrecision  = 5
	typeScale      = 6

	statisticsValues  = 1
	statisticsHasNull = 10

	stripeFooterStreams   = 1
	stripeFooterEncodings = 2
	stripeFooterZone      = 3

	streamKindField = 1
	streamColumn    = 2
	streamLength    = 3

	encodingKindField      = 1
	encodingDictionarySize = 2
)

// The values of footerCalendar.
const (
	julianGregorian    = 1
	prolepticGregorian = 2
)

type streamKind uint64

const (
	presentStream streamKind = iota
	dataStream
	lengthStream
	dictionaryStream
	_
	secondaryStream
)

type encodingKind uint64

const (
	direct encodingKind = iota
	dictionary
	directV2
	dictionaryV2
)

// message is an encoded message.
type message []byte

func (m message) with(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) withBytes(field protowire.Number, content []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), content)
}

func (m message) withPacked(field protowire.Number, numbers ...int) message {
	var packed []byte
	for _, n := range numbers {
		packed = protowire.AppendVarint(packed, uint64(n))
	}
	return m.withBytes(field, packed)
}

// fieldValue is a number, or the content of a string, message or packed list.
type fieldValue struct {
	number  int64
	content message
}

// maxNumber bounds every count and length, so that a sum of a few cannot overflow.
const maxNumber = 1 << 56

// fields yields a message's fields. Where it is malformed they end, and the fault is noted.
func (m message) fields(faults *faults) iter.Seq2[protowire.Number, fieldValue] {
	return func(yield func(protowire.Number, fieldValue) bool) {
		for rest := m; len(rest) > 0; {
			field, wireType, size := protowire.ConsumeField(rest)
			if size < 0 {
				faults.damaged("malformed metadata")
				return
			}
			var value fieldValue
			switch encoded := rest[protowire.SizeTag(field):]; wireType {
			case protowire.VarintType:
				n, _ := protowire.ConsumeVarint(encoded)
				value.number = int64(min(n, maxNumber))
			case protowire.BytesType:
				value.content, _ = protowire.ConsumeBytes(encoded)
			}
			if rest = rest[size:]; !yield(field, value) {
				return
			}
		}
	}
}

// numbers reads a message whose fields are all numbers, by field number.
func (m message) numbers(faults *faults) (numbers [8]int64) {
	for field, value := range m.fields(faults) {
		if int(field) < len(numbers) {
			numbers[field] = value.number
		}
	}
	return numbers
}

// list reads a repeated number, packed or not.
func (v fieldValue) list() (numbers []int64) {
	if v.content == nil {
		return []int64{v.number}
	}
	for rest := v.content; ; {
		n, size := protowire.ConsumeVarint(rest)
		if size < 0 {
			return numbers
		}
		numbers, rest = append(numbers, int64(min(n, maxNumber))), rest[size:]
	}
}
