package recorder

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// stage plays a recorder and a reader's live stream step by step, under a fake clock.
type stage struct {
	reader
	t       *testing.T
	entry   choices.Entry
	epoch   time.Time
	session string
	writer  *journal.Writer
	die     func()
}

// message prints its letter. Letters are in the kernel's order.
func (s *stage) message(letter rune, padding int) *kernelproto.Message {
	return &kernelproto.Message{
		Header:  kernelproto.Header{ID: string(letter), Type: "stream", Session: s.session, Date: s.epoch.Add(time.Duration(letter))},
		Parent:  kernelproto.Header{ID: s.session + " cell", Type: "execute_request"},
		Content: fmt.Appendf(nil, `{"name":"stdout","text":"%c"%s}`, letter, strings.Repeat(" ", padding)), Received: time.Now(),
	}
}

func (s *stage) startRecorder() {
	held, err := tryClaim(s.entry)
	must(s.t, err)
	s.writer, err = journal.Continue(pathOf(s.entry, journalName))
	must(s.t, err)
	s.writer.Add(journal.Record{Kind: journal.KindSession, Session: s.session})
	ctx, stop := context.WithCancel(s.t.Context())
	go func(writer *journal.Writer) {
		defer held.release()
		_ = writer.Run(ctx, func() {})
	}(s.writer)
	s.die = stop
}

// step does one word of a script. Capitals are messages that are large enough to cause a compaction.
func (s *stage) step(word string) {
	verb, letters, _ := strings.Cut(word, ":")
	for _, letter := range letters {
		m := s.message(letter|' ', 0)
		if letter < 'a' {
			m = s.message(letter|' ', 12<<20)
		}
		if verb == "widget" { // which an older recorder leaves out
			m.Header.Type, m.Content = "comm_msg", []byte(`{"comm_id":"w","data":{"method":"update","state":{"value":1}}}`)
			m.Parent.Type = "comm_msg"
		}
		if verb == "live" || verb == "widget" {
			s.OnMessage(m)
		} else {
			s.writer.Add(journal.Message(m))
			synctest.Wait()
		}
	}
	switch verb {
	case "start":
		s.startRecorder()
	case "die":
		s.die()
	case "look":
		s.CatchUp(s.t.Context())
	case "reborn":
		s.session = "second"
	case "record-restart":
		s.writer.Add(journal.Record{Kind: journal.KindRestart})
	case "live-restart":
		s.OnDisconnect()
		s.OnRestart()
	case "record-large":
		s.writer.Add(journal.Record{Kind: journal.KindTooLarge})
	case "live-large":
		s.OnTooLarge()
	case "recover":
		s.Recover([]capture.Run{{Count: 1, Code: "early", Output: "0"}})
	case "garble":
		must(s.t, os.WriteFile(pathOf(s.entry, journalName), []byte("no journal"), 0o600))
	}
	time.Sleep(4 * journalPoll)
	synctest.Wait()
}

func TestJoin(t *testing.T) {
	for _, c := range []struct{ name, script, want string }{
		{"no journal", "live:abc", "abc"},
		{"a silent kernel", "start record:abc look", "abc"},
		{"an overlap", "start record:abcd live:cdef", "abcdef"},
		{"the recorder lags", "start record:a live:def record:bcd live:g", "abcdefg"},
		{"it lagged while the kernel was silent", "start record:a look record:bc look live:d record:d live:e", "abcde"},
		{"the reader lags", "start record:abcde look live:cd live:ef", "abcdef"},
		{"a snapshot ends inside the live stream", "start record:abC live:bcd", "abcd"},
		{"compactions while following", "start record:a look live:f record:BCD record:ef", "abcdef"},
		{"compactions missed, and cells recovered", "start record:a look recover record:BCDe live:ef", "0|abcdef"},
		{"more is held than fits", "start record:a live:BCDEf record:bcde live:g", "abcdefg"},
		{"the recorder starts later", "live:ab start record:cd live:cde", "abcde"},
		{"it starts after a look", "look start record:ab live:bc", "abc"},
		{"it subscribes later", "start live:abc record:c live:d", "abcd"},
		{"it dies in the overlap", "start record:abc die live:bcd", "abcd"},
		{"it dies ahead of the reader", "start record:abcd die look live:b live:cde", "abcd~e"},
		{"it dies behind the reader", "start record:a live:cd record:b die live:e", "ab~cde"},
		{"it died and came back", "start record:a die start live:bcd record:d", "a~bcd"},
		{"it hangs", "start record:a live:bc look live:d", "a~bcd"},
		{"a restart that only the kernel shows", "start record:ab die reborn live:cd", "(ab)|cd"},
		{"a restart that both saw", "start record:a look reborn record-restart live-restart record:bc live:cd", "(a)|bcd"},
		{"a restart while held", "start live:a reborn live-restart live:b record:a", "(a)|b"},
		{"a message that is too large", "live:a live-large live:b", "a#b"},
		{"only the recorder met it", "start record:a record-large record:b look", "a#b"},
		{"both met it", "start live:a live-large live:b record:a record-large record:b", "a#b"},
		{"both met it, the reader later", "start record:a record-large look live:a live-large live:b record:b", "a#b"},
		{"the recorder met it and died", "start record:ab record-large record:c die look live:b live-large live:cd", "ab#c~d"},
		{"it keeps no widgets", "start record:a widget:b look record:c look widget:d record:e live:ef", "acef"},
		{"a damaged journal", "garble live:ab", "ab"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &stage{t: t, entry: choices.Entry{Dir: t.TempDir()}, epoch: time.Now(), session: "first"}
				s.History = capture.New()
				s.Joiner = Join(s.entry, s.History)
				defer s.Close()
				for word := range strings.FieldsSeq(c.script) {
					s.step(word)
					s.mu.Lock()
					withinBound := s.held.bytes <= maxHeldBytes
					s.mu.Unlock()
					equal(t, "held bytes are within the bound", withinBound, true)
				}
				var outputs []string
				for _, r := range s.Runs() {
					if r.BeforeRestart {
						r.Output = "(" + r.Output + ")"
					}
					outputs = append(outputs, regexp.MustCompile(`\n\[.*over 64 MiB.*\]\n`).ReplaceAllString(r.Output, "#"))
				}
				gapNote := regexp.MustCompile(`\n\[.*may be missing.*\]\n`)
				equal(t, "output", gapNote.ReplaceAllString(strings.Join(outputs, "|"), "~"), c.want)
			})
		})
	}
}
