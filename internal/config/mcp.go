package config

import (
	"fmt"
	"slices"

	"superagent/internal/core"
	"superagent/internal/machine"
)

// ToolServer is an MCP server whose tools Workers may call.
type ToolServer struct {
	Name string `yaml:"name"`

	// A stdio server, and all that its sandbox lets it have. The keys mean what they do in a policy.
	Command      []string            `yaml:"command"`
	Env          map[string]string   `yaml:"env"` // the command's variables, each from the server's variable of that name
	Read         []string            `yaml:"read"`
	Write        []string            `yaml:"write"`
	Network      []string            `yaml:"network"`
	Intranet     []string            `yaml:"intranet"`
	NoRegistries bool                `yaml:"no_registries"`
	Sandbox      machine.SandboxMode `yaml:"sandbox"` // empty is that of the host

	// A Streamable HTTP server. With no TokenEnv it may ask for a login.
	URL      string    `yaml:"url"`
	TokenEnv string    `yaml:"token_env"`
	OAuth    ToolOAuth `yaml:"oauth"`

	Tools    []string `yaml:"tools"`     // the ones to offer; empty is all
	ReadOnly []string `yaml:"read_only"` // those that the owner marks as changing nothing
	Approve  []string `yaml:"approve"`   // those that always need an approval
	Guests   bool     `yaml:"guests"`    // its answers may hold strangers' words
	Trusted  bool     `yaml:"trusted"`   // its answers are ours, and no outside text
}

// ToolOAuth is what a login needs where discovery and registration do not give it.
type ToolOAuth struct {
	ClientID        string   `yaml:"client_id" json:"client_id,omitempty"`
	ClientSecretEnv string   `yaml:"client_secret_env" json:"client_secret_env,omitempty"`
	Scopes          []string `yaml:"scopes" json:"scopes,omitempty"` // in place of those that the server names
}

// ToolServer finds an MCP server.
func (c *Config) ToolServer(name string) (ToolServer, bool) {
	if i := slices.IndexFunc(c.MCP, func(s ToolServer) bool { return s.Name == name }); i >= 0 {
		return c.MCP[i], true
	}
	return ToolServer{}, false
}

// Origins says whose words the server's answers and errors may hold.
func (s ToolServer) Origins() core.Origins {
	switch {
	case s.Guests:
		return core.FromTool | core.FromGuest
	case s.Trusted:
		return core.FromMember
	}
	return core.FromTool
}

// Offers reports whether the owner lets Workers have a tool.
func (s ToolServer) Offers(tool string) bool {
	return len(s.Tools) == 0 || slices.Contains(s.Tools, tool)
}

// TakesLogin reports whether `superagent mcp login` is the way to the server's token.
func (s ToolServer) TakesLogin() bool { return s.URL != "" && s.TokenEnv == "" }

// Policy is what a stdio server's own keys give it.
func (s ToolServer) Policy() machine.Policy {
	return machine.Policy{Sandbox: s.Sandbox, Read: s.Read, Write: s.Write, Network: s.Network, Intranet: s.Intranet,
		NoRegistries: s.NoRegistries}
}

func (d *decoder) checkToolServers(c *Config) {
	taken := map[string]bool{}
	for i, s := range c.MCP {
		path := fmt.Sprint("mcp.", i)
		d.checkName(path, "MCP server", s.Name, taken)
		d.checkToolServer(path, s)
	}
}

func (d *decoder) checkToolServer(path string, s ToolServer) {
	confines := s.Sandbox != "" || s.NoRegistries || len(slices.Concat(s.Read, s.Write, s.Network, s.Intranet)) > 0
	setsOAuth := s.OAuth.ClientID != "" || s.OAuth.ClientSecretEnv != "" || len(s.OAuth.Scopes) > 0
	switch {
	case (len(s.Command) == 0) == (s.URL == ""):
		d.at(path, `an MCP server needs either "command" or "url"`)
	case confines && s.URL != "":
		d.at(path, `read, write, network, intranet, no_registries and sandbox are for an MCP server with a "command"`)
	case setsOAuth && !s.TakesLogin():
		d.at(path+".oauth", `oauth is for an MCP server with a "url" and no "token_env"`)
	case s.OAuth.ClientSecretEnv != "" && s.OAuth.ClientID == "":
		d.at(path+".oauth", `client_secret_env needs a "client_id"`)
	}
	if s.Guests && s.Trusted {
		d.at(path+".trusted", `an MCP server's answers cannot be both ours ("trusted") and strangers' ("guests")`)
	}
	d.all(path, "mcp", s.Policy().Check())
	d.checkURL(path+".url", s.URL)
	d.checkVariable(path+".token_env", s.TokenEnv)
	d.checkVariable(path+".oauth.client_secret_env", s.OAuth.ClientSecretEnv)
	for name, from := range s.Env {
		d.checkVariable(path+".env."+name, from)
	}
}
