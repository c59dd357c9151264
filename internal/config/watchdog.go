package config

import (
	"strings"
	"time"
)

// Watchdog sets how closely the Watchdog looks, and what it counts as a fault.
type Watchdog struct {
	Every   time.Duration `yaml:"every"`   // between two checks by code
	Frozen  time.Duration `yaml:"frozen"`  // the silence after which a server is replaced
	Grace   time.Duration `yaml:"grace"`   // how long a fault may last before a person is told
	Review  time.Duration `yaml:"review"`  // between two looks by the model at one task
	Backlog int           `yaml:"backlog"` // waiting items; zero is no limit
	DiskMB  int64         `yaml:"disk_mb"` // the least free space
	Alert   string        `yaml:"alert"`   // CHANNEL/PLACE or CHANNEL:ACCOUNT, for when the server cannot send
}

// Traces names an OpenTelemetry collector.
type Traces struct {
	URL        string `yaml:"url"`
	HeadersEnv string `yaml:"headers_env"` // holds name=value,name=value
}

func (d *decoder) checkWatchdog(c *Config) {
	w := c.Watchdog
	if w.Every < 10*time.Millisecond {
		d.at("watchdog.every", "every must be at least 10ms")
	}
	if w.Frozen < 2*w.Every {
		d.at("watchdog.frozen", "frozen must be at least twice as long as every, which is %s", w.Every)
	}
	if i := strings.IndexAny(w.Alert, "/:"); w.Alert != "" {
		if _, ok := c.Channel(w.Alert[:max(i, 0)]); !ok || i == len(w.Alert)-1 {
			d.at("watchdog.alert", "alert must be CHANNEL/PLACE or CHANNEL:ACCOUNT, in a configured channel")
		}
	}
}
