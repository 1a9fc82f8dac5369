package parquet

import (
	"cmp"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/spillway/spillway/source"
)

// Bounds on what the requested columns of a chunk take, and on how much of a
// page is streamed at a time. Both shrink with a reader's share of memory.
const (
	minChunkBytes, maxChunkBytes = 64 << 10, 1 << 20
	minPieceBytes, maxPieceBytes = 8 << 10, 128 << 10
	maxChunkRows                 = 32 << 10
	// decodedBytes is about what a column's buffers take for a row, besides its text.
	decodedBytes = 8
)

// fitMemory sizes the readers' buffers.
func (s *scan) fitMemory(req source.Request) {
	share := cmp.Or(req.Memory, math.MaxInt64) / int64(max(req.Readers, 1))
	s.chunkBytes = min(max(share/8, minChunkBytes), maxChunkBytes)
	s.pieceBytes = int(min(max(share/8/int64(len(s.columns)+1), minPieceBytes), maxPieceBytes))
}

// chunkRows returns how many of a group's rows to decode at a time.
func (s *scan) chunkRows(g *rowGroup) int64 {
	rowBytes := int64(1)
	for _, field := range s.columns {
		rowBytes += max(min(g.chunk(field).UncompressedSize/g.NumRows, maxChunkBytes), 4)
	}
	rows := min(max(s.chunkBytes/rowBytes, 1), maxChunkRows)
	if rows > source.ZoneRows {
		rows -= rows % source.ZoneRows
	}
	return rows
}

// ReaderBytes implements source.Buffered, going by the pages of each column's largest chunk.
func (s *scan) ReaderBytes() int64 {
	if len(s.morsels) == 0 {
		return 0
	}
	r := &reader{scan: s}
	r.pages.pieceBytes = s.pieceBytes
	var held, stored, rows int64
	for _, field := range s.columns {
		g := slices.MaxFunc(s.morsels, func(a, b morsel) int {
			return cmp.Compare(a.chunk(field).UncompressedSize, b.chunk(field).UncompressedSize)
		}).rowGroup
		pages, largestStored := r.pageBytes(g, field)
		held, stored = held+pages, max(stored, largestStored)
		if rows == 0 {
			rows = min(s.chunkRows(g), g.NumRows)
		}
	}
	_ = r.closeFile() // nothing was written
	return held + stored + rows*decodedBytes*int64(len(s.columns)+1)
}

// pageBytes returns what a column keeps of a chunk's pages, and the most that it
// reads at once. What cannot be read it leaves for the scan to report.
func (r *reader) pageBytes(g *rowGroup, field int) (held, stored int64) {
	chunk, piece := g.chunk(field), int64(r.scan.pieceBytes)
	if chunk.UncompressedSize <= historyBytes+2*piece || r.openFile(g.file) != nil {
		size := min(chunk.UncompressedSize, maxPageBytes)
		return size, size
	}
	var p page
	if r.pages.header(&p, chunk.firstPage()) != nil {
		return 0, 0
	}
	if p.Type == format.DictionaryPage {
		held, stored = 2*int64(p.Size)+decodedBytes*int64(p.Dictionary.NumValues), int64(p.StoredSize)
		if r.pages.header(&p, p.end()) != nil {
			return held, stored
		}
	}
	if !r.pages.streams(&p, chunk.Codec) {
		return held + int64(p.Size), max(stored, int64(p.StoredSize))
	}
	inChunk := min(chunk.UncompressedSize/g.NumRows, maxPageBytes) * r.scan.chunkRows(g)
	return held + max(inChunk, historyBytes) + piece, max(stored, piece)
}
