// Package service writes the file that has systemd or launchd keep a program running. Stopping or
// restarting such a unit ends the program alone, and leaves its jobs' supervisors alive.
package service

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// Final is the exit status with which a program tells systemd that starting it again is of no use.
const Final = 78

// Unit is a program to keep running.
type Unit struct {
	Name        string // "agentd"
	Description string
	Command     []string // with the program's absolute path first
	Env         []string // NAME=value; the file is no place for secrets
	// Stoppable leaves the program stopped once it has ended with status 0.
	Stoppable bool
	Log       string // a file for launchd to put the output in; systemd has its journal
}

// Systemd returns the unit's file, for the system's manager or for a user's.
func (u Unit) Systemd(system bool) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	var words []string
	for _, word := range u.Command {
		words = append(words, `"`+strings.ReplaceAll(quote.Replace(word), "$", "$$")+`"`)
	}
	var env strings.Builder
	for _, variable := range u.Env {
		fmt.Fprintf(&env, "Environment=\"%s\"\n", quote.Replace(variable))
	}
	target, restart := "default.target", "always"
	if u.Stoppable {
		restart = "on-failure"
	}
	if system {
		target = "multi-user.target"
	}
	return fmt.Sprintf(`[Unit]
Description=%s
After=network.target

[Service]
ExecStart=%s
%sRestart=%s
RestartSec=2
RestartPreventExitStatus=%d
# Jobs outlive the program, and one that runs out of memory does not take it along.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=%s
`, strings.ReplaceAll(u.Description, "%", "%%"), strings.Join(words, " "), env.String(), restart, Final, target)
}

func (u Unit) label() string { return "dev.superagent." + u.Name }

// Launchd returns the unit's property list.
func (u Unit) Launchd() string {
	element := func(tag, value string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(value)) // a Builder has no errors
		return "<" + tag + ">" + escaped.String() + "</" + tag + ">"
	}
	var arguments, env, log string
	for _, word := range u.Command {
		arguments += element("string", word)
	}
	for _, variable := range u.Env {
		name, value, _ := strings.Cut(variable, "=")
		env += element("key", name) + element("string", value)
	}
	alive := "<true/>"
	if u.Stoppable {
		alive = "<dict><key>SuccessfulExit</key><false/></dict>"
	}
	if u.Log != "" {
		log = "\n  <key>StandardErrorPath</key>" + element("string", u.Log)
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0"><dict>
  <key>Label</key>%s
  <key>ProgramArguments</key><array>%s</array>
  <key>EnvironmentVariables</key><dict>%s</dict>%s
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key>%s
  <key>AbandonProcessGroup</key><true/>
</dict></plist>
`, element("string", u.label()), arguments, env, log, alive)
}

// File is a unit as this system and user need it.
type File struct {
	Path    string
	Content string
	Start   string // the shell command that switches it on
}

// File renders the unit for the current user: a system unit for root, and otherwise the user's own.
func (u Unit) File() (File, error) {
	if strings.ContainsFunc(strings.Join(slices.Concat(u.Command, u.Env), "")+u.Description, unicode.IsControl) {
		return File{}, errors.New("a unit's paths and variables cannot hold line ends or other control characters")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return File{}, err
	}
	config, err := os.UserConfigDir()
	switch {
	case runtime.GOOS == "darwin":
		path := "/Library/LaunchAgents/" + u.label() + ".plist"
		return File{home + path, u.Launchd(), "launchctl bootstrap gui/$(id -u) ~" + path}, nil
	case os.Geteuid() == 0:
		return File{
			"/etc/systemd/system/" + u.Name + ".service",
			u.Systemd(true),
			"systemctl daemon-reload && systemctl enable --now " + u.Name,
		}, nil
	}
	return File{filepath.Join(config, "systemd/user", u.Name+".service"), u.Systemd(false),
		"loginctl enable-linger && systemctl --user daemon-reload && systemctl --user enable --now " + u.Name}, err
}

// Write puts the file in its place.
func (f File) Write() error {
	err := os.MkdirAll(filepath.Dir(f.Path), 0o755)
	if err == nil {
		err = os.WriteFile(f.Path, []byte(f.Content), 0o644)
	}
	if err != nil {
		return fmt.Errorf("writing the unit: %w", err)
	}
	return nil
}
