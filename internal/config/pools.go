package config

import (
	"fmt"
	"slices"

	"superagent/internal/core"
	"superagent/internal/machine"
)

// Pool is a kind of machine that is started for one task and removed afterwards.
type Pool struct {
	Name             string   `yaml:"name"`
	Description      string   `yaml:"description"`
	Labels           []string `yaml:"labels"`
	machine.OnDemand `yaml:",inline"`
}

// Pool finds a kind of on-demand machine.
func (c *Config) Pool(name string) (Pool, bool) {
	if i := slices.IndexFunc(c.Pools, func(p Pool) bool { return p.Name == name }); i >= 0 {
		return c.Pools[i], true
	}
	return Pool{}, false
}

// PoolsOf lists the kinds of on-demand machine that a space may use.
func (c *Config) PoolsOf(space string) []Pool {
	return slices.DeleteFunc(slices.Clone(c.Pools), func(p Pool) bool { return !c.Holds(space, Pools, p.Name) })
}

func (d *decoder) checkPools(c *Config) {
	taken := map[string]bool{core.HostMachine: true}
	for i, p := range c.Pools {
		path := fmt.Sprint("on_demand.", i)
		d.checkName(path, "pool", p.Name, taken)
		d.all(path, "on_demand", p.Check())
	}
}
