// Package kernelproto is a client of the Jupyter messaging protocol, made for watching a
// kernel that belongs to someone else.
//
// A [Client] only listens until it is asked to send. It never sends shutdown_request, takes
// a fresh identity for each connection so that it cannot displace another client, and
// follows its kernel through restarts. Messages of any type pass through; one that fails
// its signature or cannot be read is dropped and counted.
//
// [Attach] reaches a kernel's own ZeroMQ sockets, and [AttachWebsocket] goes through a Jupyter Server.
//
// The exported API is stable: a program written against it keeps working in later releases.
package kernelproto
