package driver

// A Feature is something that a harness may be able to do.
type Feature string

// The catalogue of features.
const (
	AuthStatus      Feature = "auth_status"
	ModelList       Feature = "model_list"
	ModelSelect     Feature = "model_select"
	ReasoningEffort Feature = "reasoning_effort"
	OwnEndpoint     Feature = "endpoint"

	Resume        Feature = "resume"
	Fork          Feature = "fork"
	SessionList   Feature = "session_list"
	HistoryRead   Feature = "history_read"
	HistoryInject Feature = "history_inject"
	Instructions  Feature = "instructions"

	TextStream       Feature = "text_stream"
	ReasoningStream  Feature = "reasoning_stream"
	ToolEvents       Feature = "tool_events"
	Interrupt        Feature = "interrupt"
	Steer            Feature = "steer"
	StructuredOutput Feature = "structured_output"
	ImageInput       Feature = "image_input"
	FileInput        Feature = "file_input"
	SlashCommands    Feature = "slash_commands"

	Usage         Feature = "usage"
	Cost          Feature = "cost"
	ContextWindow Feature = "context_window"
	Compaction    Feature = "compaction"
	Quota         Feature = "quota"

	PermissionAsk      Feature = "permission_ask"
	PermissionAuto     Feature = "permission_auto"
	PermissionNoShell  Feature = "permission_no_shell"
	PermissionReadOnly Feature = "permission_readonly"
	ConfigUntouched    Feature = "config_untouched"
	Cleanup            Feature = "cleanup"

	MCP             Feature = "mcp"
	ParallelTools   Feature = "parallel_tools"
	Questions       Feature = "questions"
	Plans           Feature = "plans"
	Skills          Feature = "skills"
	ToolSearch      Feature = "tool_search"
	Subagents       Feature = "subagents"
	BackgroundTasks Feature = "background_tasks"
	Schedule        Feature = "schedule"
)

// A Group is a heading in the catalogue.
type Group struct {
	Name     string
	Features []Feature
}

// Catalogue returns every feature, by group.
func Catalogue() []Group {
	return []Group{
		{"setup", []Feature{AuthStatus, ModelList, ModelSelect, ReasoningEffort, OwnEndpoint}},
		{"session", []Feature{Resume, Fork, SessionList, HistoryRead, HistoryInject, Instructions}},
		{"turn", []Feature{
			TextStream, ReasoningStream, ToolEvents, Interrupt, Steer,
			StructuredOutput, ImageInput, FileInput, SlashCommands,
		}},
		{"accounting", []Feature{Usage, Cost, ContextWindow, Compaction, Quota}},
		{"safety", []Feature{
			PermissionAsk, PermissionAuto, PermissionNoShell, PermissionReadOnly, ConfigUntouched, Cleanup,
		}},
		{"tools", []Feature{
			MCP, ParallelTools, Questions, Plans, Skills, ToolSearch, Subagents, BackgroundTasks, Schedule,
		}},
	}
}
