// Package inspect asks a running Jupyter kernel about its variables, stack, environment and
// history, without disturbing the user who is using it.
//
// An [Inspector] sends nothing until it is asked something. It then puts a small probe into the
// kernel, which takes named operations and never an expression. In [Live] mode the probe answers
// while a cell runs. It leaves the namespace, the history, the execution count, the last error and
// the cell's output as they were. Only [Inspector.Value] calls code of the value itself, such as
// its __repr__, and that under a deadline.
//
// That holds for kernels built on ipykernel. xeus-python and IRkernel are asked between cells. Of any
// other kernel only [Inspector.Value] can be had, as the kernel's own description of a name.
//
// The exported API is stable: a program written against it keeps working in later releases.
package inspect
