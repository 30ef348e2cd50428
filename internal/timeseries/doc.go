// Package timeseries stores samples in compressed blocks, and aggregates them.
//
//	[block] [block] ... [block]   [head]                 last
//	immutable and bit-packed      a varint and a float   the newest sample, which is
//	                              for each sample        often overwritten
//
// A block has these fields, and its first timestamp is stored beside it:
//
//	byte     sample count - 1
//	uvarint  least interval between timestamps
//	uvarint  unit: the greatest common divisor of (interval - least interval)
//	column   (interval - least interval) / unit
//	byte     value format: a decimal exponent or a binary shift, and two flags
//	varint   base
//	column   integers, as offsets from the base or as zigzag differences
//	column   decimal format only: zigzag corrections, in units in the last place
//	...      decimal format only: exceptions, each an index byte and a float64
//
// A decimal value is float64(integer) / 10^exponent, with the correction added to its
// bits. IEEE 754 defines that conversion and that division exactly, and no compiler can
// fuse them, so every float64 is restored bit for bit on every architecture.
package timeseries
