package capture_test

import (
	"fmt"
	"log"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// With a live kernel, pass history.Add as OnMessage to kernelproto.Attach.
func Example() {
	history := capture.New()
	for _, m := range [][2]string{
		{"execute_input", `{"code": "train()", "execution_count": 7}`},
		{"stream", `{"name": "stderr", "text": "\r 50%\r100%\n"}`},
		{"display_data", `{"data": {"image/svg+xml": "<svg/>"}}`},
		{"status", `{"execution_state": "idle"}`},
	} {
		history.Add(&kernelproto.Message{
			Channel: kernelproto.IOPub,
			Header:  kernelproto.Header{Type: m[0]},
			Parent:  kernelproto.Header{ID: "request-1", Type: "execute_request"},
			Content: []byte(m[1]),
		})
	}

	for _, run := range history.Runs() {
		fmt.Printf("In[%d] %s: %s, printed %q\n", run.Count, run.Code, run.Status, run.Output)
	}
	for _, image := range history.Images() {
		data, err := image.Formats[0].Bytes()
		fmt.Println(image.Formats[0].MIME, string(data), err)
	}
	// Output:
	// In[7] train(): ok, printed "100%\n"
	// image/svg+xml <svg/> <nil>
}

func runningCell() *capture.History {
	history := capture.New()
	history.Add(&kernelproto.Message{
		Channel: kernelproto.IOPub,
		Header:  kernelproto.Header{Type: "execute_input"},
		Parent:  kernelproto.Header{ID: "request-1", Type: "execute_request"},
		Content: []byte(`{"code": "train()", "execution_count": 7}`),
	})
	return history
}

func ExampleHistory_Save() {
	saved, err := runningCell().Save()
	if err != nil {
		log.Fatal(err)
	}
	restored := capture.New()
	if err := restored.Restore(saved); err != nil {
		log.Fatal(err)
	}
	fmt.Println(restored.Runs()[0].Code)
	// Output: train()
}

func ExampleHistory_NoteTooLarge() {
	history := runningCell()
	history.NoteTooLarge()
	fmt.Print(history.Runs()[0].Output)
	// Output: [a message of over 64 MiB from the kernel was dropped here: show less at a time]
}
