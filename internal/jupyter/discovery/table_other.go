//go:build !linux

package discovery

type processTable = portableTable
