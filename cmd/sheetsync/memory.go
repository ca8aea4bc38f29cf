package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// collectEarly is for a heap of a few large buffers, which cost next to nothing to collect.
// The first collection waits for 16 MB, which those buffers will take anyway.
func collectEarly() { collectAt(40) }

// collectAt is collectEarly with the percent of the live heap that garbage may take.
func collectAt(garbagePercent int) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, garbagePercent)
}

// Garbage may grow as large as the live heap until the two take roomyBytes. It always gets leastGarbagePercent.
const (
	roomyBytes          = 800 << 20
	leastGarbagePercent = 10
)

// limitGarbage is for a heap that holds whole tables, which the collector would otherwise let double.
func limitGarbage() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		followLiveHeap(struct{}{})
	}
}

// followLiveHeap runs again after each collection. Under a fixed memory limit, a larger heap would be collected without pause.
func followLiveHeap(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	live := max(1, int64(samples[0].Value.Uint64()))
	percent := 100 * (roomyBytes - live) / live
	debug.SetGCPercent(int(min(100, max(leastGarbagePercent, percent))))
	runtime.AddCleanup(new([32]byte), followLiveHeap, struct{}{})
}
