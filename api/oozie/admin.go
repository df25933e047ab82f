package oozie

import (
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/go-chi/chi/v5"

	"flowd/api/oozie/wire"
	"flowd/internal/service"
)

// absentResources says what stands in for each part of Oozie's admin API that flowd does not have.
var absentResources = map[string]string{
	"os-env":              "the server's environment may hold secrets",
	"java-sys-properties": "there is no JVM",
	"instrumentation":     "read /metrics",
	"metrics":             "read /metrics",
	"prometheus":          "read /metrics",
	"queue-dump":          "read /api/v1/pools",
	"list_sharelib":       "actions need no sharelib",
	"update_sharelib":     "actions need no sharelib",
	"jmsinfo":             "follow /api/v1/events",
	"available-timezones": "every zone of the tz database is known",
	"purge":               "the history of jobs is kept",
}

func unknownResource(name string) error {
	if instead, known := absentResources[name]; known {
		return unsupported("admin/"+name, instead)
	}
	return refusef(codeBadResource, "Invalid resource [admin/%s]", name)
}

func (c *call) showAdmin() error {
	switch resource := chi.URLParam(c.request, "resource"); resource {
	case "status":
		return c.showMode()
	case "build-version":
		return c.json(build())
	case "available-oozie-servers":
		return c.json(map[string]wire.Text{c.request.Host: c.link(Prefix)})
	case "configuration":
		return c.showConfiguration()
	default:
		return unknownResource(resource)
	}
}

func (c *call) changeAdmin() error {
	if resource := chi.URLParam(c.request, "resource"); resource != "status" {
		return unknownResource(resource)
	}
	if err := c.service.SetSystemMode(c.ctx, service.SystemMode(c.param("systemmode"))); err != nil {
		return err
	}
	return c.showMode()
}

func (c *call) showMode() error {
	mode, err := c.service.SystemMode(c.ctx)
	if err != nil {
		return err
	}
	return c.json(wire.SystemStatus{SystemMode: string(mode)})
}

func build() wire.Build {
	info := map[string]string{"build.version": wire.Version, "go.version": runtime.Version()}
	if built, ok := debug.ReadBuildInfo(); ok {
		info["flowd.version"] = built.Main.Version
	}
	return wire.Build{Version: wire.Version, Info: info}
}

// showConfiguration gives the few of Oozie's settings that mean something here.
func (c *call) showConfiguration() error {
	pools, err := c.service.Pools(c.ctx)
	if err != nil {
		return err
	}
	settings := map[string]string{"oozie.base.url": string(c.link(Prefix)), "oozie.system.id": "flowd"}
	for _, pool := range pools {
		settings["flowd.pool."+pool.Name] = strconv.Itoa(pool.Slots)
	}
	return c.json(settings)
}
