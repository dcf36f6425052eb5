package kernelproto_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// Print what a kernel prints, until it dies.
func Example() {
	client := kernelproto.Attach("kernel-1234.json", kernelproto.Options{
		OnMessage: func(m *kernelproto.Message) {
			var stream struct {
				Text string `json:"text"`
			}
			if m.Header.Type == "stream" && m.Decode(&stream) == nil {
				fmt.Print(stream.Text)
			}
		},
	})
	defer client.Close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := client.Wait(ctx, func(s kernelproto.Status) bool { return s.State == kernelproto.Dead }); err != nil {
		log.Print(err)
	}
}

// Ask a kernel on a JupyterHub what it is.
func ExampleAttachWebsocket() {
	client := kernelproto.AttachWebsocket(kernelproto.Websocket{
		URL:    "https://hub.example.org/user/ada/api/kernels/" + os.Getenv("KERNEL_ID") + "/channels",
		Header: http.Header{"Authorization": {"token " + os.Getenv("JUPYTER_TOKEN")}},
	}, kernelproto.Options{})
	defer client.Close() // the server culls no kernel that has a websocket

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	reply, err := client.Request(ctx, kernelproto.Shell, "kernel_info_request", nil)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Printf("%s\n", reply.Content)
}

func ExampleMessage_Decode() {
	m := kernelproto.Message{Content: []byte(`{"execution_state": "idle"}`)}
	var status struct {
		State string `json:"execution_state"`
	}
	if err := m.Decode(&status); err != nil {
		log.Fatal(err)
	}
	fmt.Println(status.State)
	// Output: idle
}

func ExampleReadConnectionFile() {
	file, err := os.CreateTemp("", "kernel-*.json")
	if err != nil {
		log.Fatal(err)
	}
	_, _ = file.WriteString(`{"ip": "127.0.0.1", "shell_port": 50001, "control_port": 50002, "iopub_port": 50003}`)
	_ = file.Close()
	defer func() { _ = os.Remove(file.Name()) }()

	info, err := kernelproto.ReadConnectionFile(file.Name())
	fmt.Println(info.Transport, info.SignatureScheme, info.Local(), err)
	// Output: tcp hmac-sha256 true <nil>
}

// Listen for one minute in every ten, so that the server can cull the kernel in between.
func ExampleWebsocket_schedule() {
	client := kernelproto.AttachWebsocket(kernelproto.Websocket{
		URL: "http://localhost:8888/api/kernels/" + os.Getenv("KERNEL_ID") + "/channels",
		Schedule: func(ctx context.Context, open func(context.Context) error) error {
			for {
				minute, cancel := context.WithTimeout(ctx, time.Minute)
				err := open(minute)
				cancel()
				if err != nil {
					return err
				}
				select {
				case <-time.After(9 * time.Minute):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		},
	}, kernelproto.Options{OnTooLarge: func() { log.Print("skipped a message for its size") }})
	defer client.Close()
}

func ExampleClient_HeartbeatSocket() {
	client := kernelproto.Attach("kernel-1234.json", kernelproto.Options{})
	defer client.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if client.HeartbeatSocket(ctx) == "REP" {
		fmt.Println("this is not ipykernel")
	}
}
