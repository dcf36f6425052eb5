// Package journal stores what a kernel has run and shown, in a file that one process writes while
// others read it. docs/compatibility.md describes the format, which every later release must open.
package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/kerneltap/kerneltap/internal/base/packed"
)

const (
	magic = "kerneltap journal\n"
	// version goes up only when an older release would misread a journal. New fields and kinds need none.
	version     = 1
	headerBytes = len(magic) + 4
	frameBytes  = 8 // a record's length and checksum
	// maxRecordBytes is well above the largest snapshot.
	maxRecordBytes = 256 << 20
)

var (
	// ErrNewer reports a journal that a later release wrote.
	ErrNewer = errors.New("the recording has a newer format")
	// ErrDamaged reports a file that does not start as a journal does.
	ErrDamaged = errors.New("the recording is damaged")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func header() []byte { return binary.BigEndian.AppendUint32([]byte(magic), version) }

func checkHeader(file io.ReaderAt) error {
	data := make([]byte, headerBytes)
	if _, err := file.ReadAt(data, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch found := binary.BigEndian.Uint32(data[len(magic):]); {
	case !bytes.HasPrefix(data, []byte(magic)) || found == 0:
		return ErrDamaged
	case found > version:
		return fmt.Errorf("%w (%d, and this kerneltap reads up to %d): upgrade kerneltap, or disconnect the kernel to delete it", ErrNewer, found, version)
	}
	return nil
}

func newEncoder(out io.Writer) *msgpack.Encoder {
	encoder := msgpack.NewEncoder(out)
	encoder.UseCompactInts(true)
	return encoder
}

// writeBeginning writes the header and the snapshot, and returns their size. It makes no copy of the
// snapshot, and so writes its frame last: nobody may read the file yet.
func writeBeginning(file io.WriterAt, snapshot Record) (int64, error) {
	const start = int64(headerBytes + frameBytes)
	payload, checksum := io.NewOffsetWriter(file, start), crc32.New(castagnoli)
	out := bufio.NewWriter(io.MultiWriter(payload, checksum))
	if err := cmp.Or(newEncoder(out).Encode(&snapshot), out.Flush()); err != nil {
		return 0, err
	}
	length, _ := payload.Seek(0, io.SeekCurrent)
	frame := binary.BigEndian.AppendUint32(header(), uint32(length))
	_, err := file.WriteAt(binary.BigEndian.AppendUint32(frame, checksum.Sum32()), 0)
	return start + length, err
}

// appendRecords adds a frame for each record.
func appendRecords(data []byte, records ...Record) ([]byte, error) {
	out := bytes.NewBuffer(data)
	encoder := newEncoder(out)
	for _, record := range records {
		start := out.Len()
		out.Write(make([]byte, frameBytes))
		if err := encoder.Encode(&record); err != nil {
			return nil, err
		}
		frame := out.Bytes()[start:]
		payload := frame[frameBytes:]
		binary.BigEndian.PutUint32(frame, uint32(len(payload)))
		binary.BigEndian.PutUint32(frame[4:], crc32.Checksum(payload, castagnoli))
	}
	return out.Bytes(), nil
}

// readRecord returns the record at offset and where it ends, or io.EOF if no whole one is there.
func readRecord(file io.ReaderAt, offset int64) (Record, int64, error) {
	var frame [frameBytes]byte
	if _, err := file.ReadAt(frame[:], offset); err != nil {
		return Record{}, 0, err
	}
	length := binary.BigEndian.Uint32(frame[:])
	if length == 0 || length > maxRecordBytes {
		return Record{}, 0, io.EOF
	}
	end := offset + frameBytes + int64(length)
	// Finding the last byte first keeps a torn length from costing memory.
	if _, err := file.ReadAt(make([]byte, 1), end-1); err != nil {
		return Record{}, 0, err
	}
	payload := make([]byte, length)
	if _, err := file.ReadAt(payload, offset+frameBytes); err != nil {
		return Record{}, 0, err
	}
	var record Record
	if crc32.Checksum(payload, castagnoli) != binary.BigEndian.Uint32(frame[4:]) || packed.Unmarshal(payload, &record) != nil {
		return Record{}, 0, io.EOF
	}
	return record, end, nil
}
