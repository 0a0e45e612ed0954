// Package driver defines what a harness's protocol must provide to Reins.
//
// A driver does four things: it launches the harness, speaks its transport,
// maps a [Policy] to the harness's levers, and maps its messages to events.
// Queues, locks, numbering, time limits, retries and fallbacks are the core's.
//
// [Driver] and [Conn] are required. Every further ability is a small optional
// interface on the Conn, paired with a [Feature] that the driver claims.
package driver

import (
	"context"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/seal"
)

// A Driver speaks one protocol. Its methods may be called concurrently.
type Driver interface {
	Describe() Description

	// Probe says whether h could run a turn now, without calling a model.
	// It is called only for a harness whose program was found, or a Service.
	Probe(ctx context.Context, h Harness) Status

	// New returns an unopened Conn. It acquires nothing and must accept the
	// zero Config, so that the Conn's abilities can be inspected for free.
	New(Config) Conn
}

// A Description is what is known of a driver without running anything.
type Description struct {
	// Name is the driver's name in config. With a Command or as a Service, it
	// is also the name of a built-in harness.
	Name string
	// Title is the product's name, such as "Claude Code".
	Title string
	// Command is the program to run unless config names another. It is empty
	// for a driver that serves any program config names.
	Command []string
	// Service marks a harness that has no program for Reins to start, and so no
	// Command: a daemon, or an agent in this process. Its driver reports one that
	// it cannot find as not installed.
	Service bool
	// Remote marks the one Service that is another Reins, and has that server's files,
	// hub and gate. Only the driver in harness/remote may set it.
	Remote bool
	// Package is the maker's npm package, if there is one.
	Package Package
	// Install says how to get a harness that has no Package, as a sentence.
	Install string
	// Login is the command that logs a person in.
	Login string
	// SlowStart marks a harness that takes far longer to start than others. It gets
	// three times the limit for that.
	SlowStart bool
	// ScriptedModel is the model to name when the endpoint is a scripted one.
	// Empty leaves the choice to the harness.
	ScriptedModel string
	// Claims answers each feature. One that is missing is unsupported.
	Claims map[Feature]Claim
	// Fixture is for the conformance suite.
	Fixture Fixture
}

// A Fixture is what the conformance suite must know to put a harness to the test.
type Fixture struct {
	// SlashCommand is one that the harness has, such as "/help". Without it,
	// there is no evidence for [SlashCommands].
	SlashCommand string
	// UserConfig and ProjectConfig map slash-separated paths, in the home and in
	// a trusted workspace, to settings that let the harness do all that it can
	// unasked. The permission modes must hold in spite of them, and they must stay
	// as they are. Without UserConfig, there is no evidence for [ConfigUntouched].
	UserConfig, ProjectConfig map[string]string
	// Subscriber is for a harness that tells of [Quota] only to a subscriber. It
	// returns the variables under which the harness, with no endpoint, takes the
	// scripted model at url for its vendor and itself for logged in.
	Subscriber func(url string) map[string]string
}

// A Package is an npm package at the version that a driver is tested on.
type Package struct {
	Name, Version string
	// Node is the oldest major version of Node.js that it runs on.
	Node int
}

// State is the outcome of a probe.
type State string

// The states of a harness.
const (
	Ready        State = "ready"
	NotInstalled State = "not_installed"
	NeedsLogin   State = "needs_login"
	Broken       State = "error"
)

// Status is what a probe found.
type Status struct {
	State   State  `json:"state"`
	Version string `json:"version,omitzero"`
	// Auth names what would pay for a turn, such as "subscription" or the name
	// of a key variable. It never holds a secret.
	Auth string `json:"auth,omitzero"`
	// Anonymous marks one that is Ready only on a service that the user has not
	// signed up for, which Auth names. It is never taken as the default.
	Anonymous bool `json:"anonymous,omitzero"`
	// Problem is the cause of any state but Ready, and Fix the command that
	// mends it, or that logs in one that is Anonymous.
	Problem string `json:"problem,omitzero"`
	Fix     string `json:"fix,omitzero"`
}

// Config is all that is fixed for the life of a Conn. When a run needs another
// Config, the core releases the Conn and resumes the session in a new one.
type Config struct {
	Harness Harness
	// Dir is the workspace, as an absolute path.
	Dir string
	// Model and Effort are those of the first turn; empty means the harness's
	// default. Each [Turn] names its own.
	Model, Effort string
	Policy        Policy
	// Trusted allows the project's executable config: its hooks, plugins and
	// MCP commands. Without it, a driver switches off whatever of these the
	// project has and says so in a notice, or else fails with
	// [event.CodeUnsupported]. A project that has none costs the user nothing.
	Trusted bool
	// NoUserConfig leaves out the user's own settings, hooks and MCP servers,
	// but not their login.
	NoUserConfig bool

	// Scope is released with the Conn, also after a failed Open. Processes
	// started through Harness have joined it already; what is deferred later,
	// such as a goodbye message, runs before they are stopped.
	Scope *Scope
	// DriverScope is released with the runtime.
	DriverScope *Scope
	Host        Host
}

// Host is the core, as a Conn sees it outside a turn. It is safe for
// concurrent use.
type Host interface {
	seal.Host

	// Identify reports the native session's id. Call it as soon as the id is
	// known, and again if it changes. Hold back that of a fork until the harness
	// has saved it.
	Identify(nativeID string)

	// Offer reports the harness's slash commands, in place of any reported
	// before. Call it as soon as they are known, and again if they change. Leave
	// out those that cannot work through Reins. The core cleans and bounds the
	// list, and does not keep the slice.
	Offer([]SlashCommand)

	// Notify tells the person something.
	Notify(event.Notice)

	// Confine asks for the OS backstop, for a harness whose own levers cannot keep
	// [ReadOnly]. In that mode, and where the system has a sandbox, it reports
	// true: what the Conn starts from then on can change no file outside a private
	// temporary folder and writable, which names where the harness keeps its state.
	// Call it before Disclose, as the core then weighs each leak in that light.
	Confine(writable ...string) bool

	// Disclose reports a way in which the harness acts without
	// [Sink.Authorize]. The core ignores it, tells the person, or returns an
	// error, which the caller must return before any prompt is sent.
	Disclose(Leak) error

	// Native offers one message as the harness sent it. It ignores one that is
	// not JSON, and does not keep the slice.
	Native(message []byte)
}

// A SlashCommand is one of a harness's own. A prompt that begins with a slash
// and its name runs it.
type SlashCommand struct {
	// Name has no slash in front.
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Hint says what may follow the name, such as "[branch]".
	Hint string `json:"hint,omitzero"`
}

// A Conn is one native session in a running harness. The core calls one of its
// methods at a time, except where an interface says otherwise.
type Conn interface {
	// Open starts the harness and resumes the native session with that id, or
	// begins a new one if the id is empty. A session that the harness does not
	// have is [ErrSessionGone]. The context bounds the call, not the harness.
	Open(ctx context.Context, nativeID string) error

	// Prompt applies the turn's model and effort and the Conn's policy, sends
	// the turn, and returns when the harness has finished it.
	//
	// Cancelling ctx interrupts the turn. Prompt then sends nothing it has not
	// yet sent, asks the harness to stop, waits until it has, and returns
	// ctx.Err(), leaving the Conn usable. If that takes too long, the core
	// releases the Conn's scope, and Prompt must return once the harness is gone.
	//
	// The core counts the turn as held by the native session, whatever its
	// outcome, unless the error joins [ErrNotKept], or is a crash or
	// [ErrSessionGone] before any output. So join ErrNotKept if the prompt was
	// never sent, as after an early cancel or a failed change of model, or if
	// the harness rolled it back. Do not for a prompt that the user's own hook
	// blocked: a handover would take it around the hook.
	Prompt(ctx context.Context, t *Turn) error
}
