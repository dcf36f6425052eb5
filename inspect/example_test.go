package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// This lists a kernel's variables. Give it the path of a connection file;
// here no kernel is running.
func Example() {
	client := kernelproto.Attach("kernel-1234.json", kernelproto.Options{})
	defer client.Close()
	inspector := inspect.New(client, inspect.Options{Mode: inspect.Live, Kind: inspect.IPyKernel})
	defer inspector.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	listing, err := inspector.Variables(ctx, inspect.ListRequest{})
	switch {
	case errors.Is(err, kernelproto.ErrDisconnected):
		fmt.Println("no kernel is running")
	case err != nil:
		fmt.Println(err)
	}
	for _, v := range listing.Variables {
		fmt.Printf("%s: %s = %s\n", v.Name, v.Type, v.Preview)
	}
	// Output: no kernel is running
}

// This pages through one column of a DataFrame, with its statistics.
func ExampleInspector_Value() {
	client := kernelproto.Attach("kernel-1234.json", kernelproto.Options{})
	defer client.Close()
	inspector := inspect.New(client, inspect.Options{})
	defer inspector.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	value, err := inspector.Value(ctx, inspect.ValueRequest{Name: `df["price"]`, Page: true, Limit: 5, Stats: true})
	switch {
	case errors.Is(err, kernelproto.ErrDisconnected):
		fmt.Println("no kernel is running")
	case err != nil:
		fmt.Println(err)
	default:
		fmt.Println(value.Type, value.Page, value.Stats)
	}
	// Output: no kernel is running
}

// This finds out what a kernel is. The hints keep a request on control away from a busy R.
func ExampleInspector_Call() {
	client := kernelproto.Attach("kernel-1234.json", kernelproto.Options{})
	defer client.Close()
	inspector := inspect.New(client, inspect.Options{
		Hints: func() inspect.Hints { return inspect.Hints{SpecName: "ir", Language: "r"} },
	})
	defer inspector.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	err := inspector.Call(ctx, inspect.OpContact, struct{}{}, &struct{}{})
	fmt.Printf("kind %q, disconnected: %v\n", inspector.Kind(), errors.Is(err, kernelproto.ErrDisconnected))
	// Output: kind "", disconnected: true
}
