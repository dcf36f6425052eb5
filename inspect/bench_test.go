package inspect_test

import (
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func BenchmarkInspector(b *testing.B) {
	kernel := kerneltest.NewSandbox(b).StartKernel(b, kerneltest.Current(b), kerneltest.KernelOptions{})
	kernel.MustRun("import pandas, matplotlib.pyplot\nglobals().update({f'v{n}': [n] for n in range(200)})")
	client := kernelproto.Attach(kernel.ConnectionFile, kernelproto.Options{})
	defer client.Close()
	inspector := inspect.New(client, live)
	defer inspector.Close()

	list := func() error { _, err := inspector.Variables(b.Context(), inspect.ListRequest{}); return err }
	measure := func(name string, call func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, state := range []string{"idle", "computing"} {
		if state == "computing" {
			kernel.Start("print('go', flush=True)\nwhile True: pass").WaitOutput("go")
		}
		measure(state+"/remove, enter and list", func() error {
			if err := inspector.Remove(b.Context()); err != nil {
				return err
			}
			return list()
		})
		measure(state+"/list 200 variables", list)
		measure(state+"/environment", func() error {
			_, err := inspector.Environment(b.Context(), inspect.EnvironmentRequest{})
			return err
		})
	}
}
