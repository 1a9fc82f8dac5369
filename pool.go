package spillway

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/spillway/spillway/memory"
	"github.com/spillway/spillway/session"
)

const (
	// sharedPoolShare leaves half of the memory to the program that embeds the engines.
	sharedPoolShare = 0.5
	// assumedMemory stands in for the size of a machine that won't tell it.
	assumedMemory = 4 << 30
)

// machineMemory is the lower of the machine's memory and the cgroup's limit.
var machineMemory = sync.OnceValue(func() float64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = assumedMemory
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		total = min(total, limit)
	}
	return float64(total)
})

// sharedPool serves every engine that has no limit of its own.
var sharedPool = sync.OnceValue(func() *memory.Pool { return memory.NewPool(int64(sharedPoolShare * machineMemory())) })

// engineMemory is an engine's place in a pool.
//
// SET GLOBAL engine_mem_limit can move an engine between the shared pool and its own, while a stored
// table stays with one pool for life. So tables count their bytes in a pool without a limit, and the
// engine carries that total over to the pool that it is in.
type engineMemory struct {
	pool         atomic.Pointer[memory.Pool] // own, or the shared one
	own, tables  *memory.Pool
	shares       bool // whether it is in the shared pool while engine_mem_limit is 0
	defaultLimit int64

	mu      sync.Mutex // held while pool or carried changes
	carried int64      // the bytes of tables for which pool is charged
}

func newEngineMemory(share float64) *engineMemory {
	m := &engineMemory{
		own: memory.NewPool(0), tables: memory.NewPool(math.MaxInt64),
		shares: share == 0, defaultLimit: int64(cmp.Or(share, sharedPoolShare) * machineMemory()),
	}
	m.pool.Store(m.own)
	return m
}

// setLimit applies engine_mem_limit. If that changes pools, running statements finish in the old one.
func (m *engineMemory) setLimit(limit int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.own.SetLimit(cmp.Or(limit, m.defaultLimit))
	next := m.own
	if limit == 0 && m.shares {
		next = sharedPool()
	}
	m.pool.Swap(next).Credit(m.carried)
	next.Credit(-m.carried)
}

// chargeTables asks the pool for what the tables have grown by, during a write that can still be refused.
func (m *engineMemory) chargeTables() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	growth := m.tables.Used() - m.carried
	if growth <= 0 {
		return nil
	}
	err := m.pool.Load().Charge(growth)
	if err == nil {
		m.carried += growth
	}
	return err
}

// settleTables tells the pool what the tables hold, after a change that has happened. A commit's last
// rows need no asking: they replace the larger buffers in which the pool already counted them.
func (m *engineMemory) settleTables() {
	m.mu.Lock()
	defer m.mu.Unlock()
	held := m.tables.Used()
	m.pool.Load().Credit(m.carried - held)
	m.carried = held
}

// queryLimit is the lower of query_mem_limit and max_memory_usage_ratio.
func queryLimit(s *session.Settings, pool *memory.Pool) memory.Limit {
	limit := memory.Limit{Bytes: s.QueryMemLimit, Variable: "query_mem_limit", EvictAt: s.SpillMemLimitThreshold}
	if s.MaxMemoryUsageRatio > 0 {
		if share := max(int64(s.MaxMemoryUsageRatio*float64(pool.Limit())), 1); limit.Bytes == 0 || share < limit.Bytes {
			limit.Bytes, limit.Variable = share, "max_memory_usage_ratio"
		}
	}
	// To a budget a threshold of zero means the whole limit, not none of it.
	limit.EvictAt = max(limit.EvictAt, math.SmallestNonzeroFloat64)
	return limit
}

// loadLimit is the limit on the writing half of an INSERT.
func loadLimit(s *session.Settings, pool *memory.Pool) memory.Limit {
	if s.LoadMemLimit == 0 {
		return queryLimit(s, pool)
	}
	return memory.Limit{Bytes: s.LoadMemLimit, Variable: "load_mem_limit"}
}
