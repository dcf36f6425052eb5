package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"testing"

	"github.com/kerneltap/kerneltap/capture"
)

// A checksum would stop nearly every mutation, so one record is given a true one. The rest is as it comes.
func FuzzRecords(f *testing.F) {
	kept, err := os.ReadFile(keptJournal(version))
	if err != nil {
		f.Fatal(err)
	}
	for rest := kept[headerBytes:]; len(rest) > 0; {
		end := frameBytes + binary.BigEndian.Uint32(rest)
		f.Add(rest[frameBytes:end], rest[end:])
		rest = rest[end:]
	}
	f.Add([]byte("\x81\xa7message\x81\xa7buffers\xdd\xff\xff\xff\xff"), []byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, payload, rest []byte) {
		frame := binary.BigEndian.AppendUint32(nil, uint32(len(payload)))
		frame = binary.BigEndian.AppendUint32(frame, crc32.Checksum(payload, castagnoli))
		file := bytes.NewReader(bytes.Join([][]byte{frame, payload, rest}, nil))
		var position Position
		history := capture.New()
		for offset := int64(0); ; {
			record, end, err := readRecord(file, offset)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil || end <= offset || end > file.Size() {
				t.Fatalf("the record at %d of %d ends at %d: %v", offset, file.Size(), end, err)
			}
			if err := position.Apply(record, history); err != nil && !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
			offset = end
		}
		// What was read must survive a compaction.
		saved, err := history.Save()
		must(t, err)
		compacted := capture.New()
		must(t, compacted.Restore(saved))
		equal(t, "the output", outputOf(compacted), outputOf(history))
	})
}
