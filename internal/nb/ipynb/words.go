package ipynb

import (
	"encoding/binary"
	"math/bits"
)

// Text is looked at in words of eight bytes. A byte is marked by its high bit.
const ones, highs = 0x0101010101010101, 0x8080808080808080

func load(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8]) }

// equal marks the first byte of w that is c, and perhaps later ones that are not.
func equal(w uint64, c byte) uint64 {
	w ^= uint64(c) * ones
	return (w - ones) &^ w & highs
}

// firstMarked returns the index of the first marked byte, or 8.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

func leadingSpaces(w uint64) int { return firstMarked(w ^ ' '*ones) }
