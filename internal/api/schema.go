package api

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/flow"
)

const schemaPrefix = "#/components/schemas/"

// payloads has one of each type of event.
func payloads() []event.Data {
	return []event.Data{
		event.RunStarted{}, event.RunCompleted{}, event.RunFailed{}, event.RunCancelled{},
		event.MessageUser{}, event.MessageDelta{}, event.MessageCompleted{}, event.ThoughtDelta{},
		event.ToolStarted{}, event.ToolDelta{}, event.ToolCompleted{}, event.ToolFailed{},
		event.RequestOpened{}, event.RequestResolved{},
		event.PlanUpdated{}, event.UsageUpdated{}, event.ContextUpdated{}, event.ContextCompacted{},
		event.HarnessSwitched{}, event.AgentStarted{}, event.AgentFinished{}, event.ArtifactCreated{},
		event.FilesChanged{}, event.FilesRestored{}, event.QuotaUpdated{},
		event.FlowStarted{}, event.StepStarted{}, event.StepFinished{},
		event.Progress{}, event.Notice{}, event.Native{},
	}
}

// schemaName is mostly the Go type's name. Some lean too much on their package.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	switch t {
	case reflect.TypeFor[event.Kind]():
		return "ToolKind"
	case reflect.TypeFor[event.Code]():
		return "FailureCode"
	case reflect.TypeFor[rest.Code]():
		return "ProblemCode"
	case reflect.TypeFor[driver.State]():
		return "HarnessState"
	case reflect.TypeFor[evidence.Entry]():
		return "FeatureEntry"
	case reflect.TypeFor[evidence.Source]():
		return "EvidenceSource"
	case reflect.TypeFor[flow.State]():
		return "FlowRun"
	case reflect.TypeFor[flow.Summary]():
		return "FlowSummary"
	case reflect.TypeFor[rest.List[flow.Summary]]():
		return "FlowSummaryList"
	case reflect.TypeFor[flow.Step]():
		return "FlowStep"
	case reflect.TypeFor[flow.Status]():
		return "FlowState"
	case reflect.TypeFor[rest.List[event.RequestOpened]]():
		return "RequestList"
	case reflect.TypeFor[wireSchedule]():
		return "Schedule"
	case reflect.TypeFor[rest.List[wireSchedule]]():
		return "ScheduleList"
	case reflect.TypeFor[rest.List[string]]():
		return "PathList"
	}
	if item, ok := strings.CutPrefix(name, "List"); ok {
		return item + "List"
	}
	return name
}

// newSchemas returns a registry that knows what reflection cannot see: the values
// of each enumeration, and the members of each union.
func newSchemas() huma.Registry {
	r := huma.NewMapRegistry(schemaPrefix, schemaName)
	failures := []event.Code{
		event.CodeNotInstalled, event.CodeNeedsLogin, event.CodeRateLimited, event.CodeOverloaded, event.CodeContextFull,
		event.CodeUnsupported, event.CodeCrashed, event.CodeTimeout, event.CodeInterrupted, event.CodeTooLarge,
		event.CodeOverBudget, event.CodeError,
	}
	enum(r, failures...)
	enum(r, append([]rest.Code{
		rest.Invalid, rest.Unauthorized, rest.Forbidden, rest.NotFound, rest.NameTaken, rest.Busy, rest.Answered, rest.Internal, rest.Stopping,
		rest.Conflict, rest.Unmerged, rest.NoCheckpoints, rest.ReadOnly, rest.Unavailable,
	}, each(failures, func(c event.Code) rest.Code { return rest.Code(c) })...)...)
	enum(r, event.Read, event.Edit, event.Shell, event.Fetch, event.Other)
	enum(r, event.FileAdded, event.FileModified, event.FileDeleted, event.FileRenamed)
	enum(r, event.Approval, event.Question, event.Plan)
	enum(r, event.AllowOnce, event.AllowSession, event.AllowAlways, event.Accept, event.Deny, event.Expired)
	enum(r, reins.Ask, reins.Auto, reins.NoShell, reins.ReadOnly)
	enum(r, rest.Mode(reins.ModeAgent), rest.Mode(reins.ModePlan), rest.Mode(reins.ModeAnswer))
	enum(r, rest.SessionState(reins.SessionIdle), rest.SessionState(reins.SessionRunning), rest.SessionState(reins.SessionWaiting))
	enum(r, rest.Role(reins.RoleUser), rest.Role(reins.RoleAssistant), rest.Role(reins.RoleTool))
	enum(r, rest.Queued, rest.Running, rest.Waiting, rest.Completed, rest.Failed, rest.Cancelled)
	enum(r, driver.Ready, driver.NotInstalled, driver.NeedsLogin, driver.Broken)
	enum(r, driver.Supported, driver.Degraded, driver.Unsupported, driver.NotApplicable)
	enum(r, driver.Native, driver.Runtime, driver.StandIn)
	enum(r, "", driver.Materialized, driver.Discovered, driver.Executed)
	enum(r, evidence.Shipped, evidence.Probed, evidence.Live)
	enum(r, evidence.Features()...)
	enum(r, firingStates()...)
	enum(r, flow.Pending, flow.Queued, flow.Running, flow.Waiting, flow.Interrupted, flow.Completed, flow.Skipped, flow.Failed, flow.Cancelled)
	r.RegisterTypeAlias(reflect.TypeFor[reins.Worktree](), reflect.TypeFor[rest.Worktree]())

	union[event.Event](r, each(payloads(), func(data event.Data) member { return eventMember(r, data) })...)
	r.Map()["PlanStep"].Properties["status"].Enum = []any{"pending", "in_progress", "completed"}
	r.Map()["AgentFinished"].Properties["outcome"].Enum = []any{"completed", "failed", "cancelled"}
	r.Map()["StepFinished"].Properties["outcome"].Enum = []any{"completed", "failed", "skipped"}
	union[rest.Activity](r,
		member{"ActivityReady", rest.Watching, object(nil)},
		member{"SessionChanged", rest.SessionChanged, object(fields{"session": schemaOf[rest.Session](r)})},
		member{"SessionDeleted", rest.SessionDeleted, object(fields{"id": schemaOf[string](r)})})
	union[rest.Step](r,
		member{"ProgressStep", rest.Progress, object(fields{"text": schemaOf[string](r)})},
		member{"FindingStep", rest.Found, object(fields{"finding": schemaOf[evidence.Finding](r)})},
		member{"DoneStep", rest.Done, object(nil)})
	return r
}

func schemaOf[T any](r huma.Registry) *huma.Schema { return r.Schema(reflect.TypeFor[T](), true, "") }

// reference stands in for a T whose schema is not huma's own idea of it.
type reference[T any] struct{}

func (reference[T]) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Ref: schemaPrefix + schemaName(reflect.TypeFor[T](), "")}
}

func define[T any](r huma.Registry, s *huma.Schema) {
	s.PrecomputeMessages()
	r.Map()[schemaName(reflect.TypeFor[T](), "")] = s
	r.RegisterTypeAlias(reflect.TypeFor[T](), reflect.TypeFor[reference[T]]())
}

func enum[T ~string](r huma.Registry, values ...T) {
	define[T](r, &huma.Schema{Type: huma.TypeString, Enum: each(values, func(v T) any { return string(v) })})
}

type fields = map[string]*huma.Schema

// object returns a schema that requires all of its fields, and a type.
func object(f fields) *huma.Schema {
	s := &huma.Schema{Type: huma.TypeObject, Properties: fields{"type": {Type: huma.TypeString}}}
	maps.Copy(s.Properties, f)
	s.Required = slices.Sorted(maps.Keys(s.Properties))
	return s
}

// A member of a union is told from the others by its type.
type member struct {
	name, typ string
	schema    *huma.Schema
}

func union[T any](r huma.Registry, members ...member) {
	s := &huma.Schema{Discriminator: &huma.Discriminator{PropertyName: "type", Mapping: map[string]string{}}}
	for _, m := range members {
		m.schema.Properties["type"].Enum = []any{m.typ}
		r.Map()[m.name] = m.schema
		s.OneOf = append(s.OneOf, &huma.Schema{Ref: schemaPrefix + m.name})
		s.Discriminator.Mapping[m.typ] = schemaPrefix + m.name
	}
	define[T](r, s)
}

// eventMember describes what [event.Event.MarshalJSON] writes for such data.
func eventMember(r huma.Registry, data event.Data) member {
	t, text := reflect.TypeOf(data), schemaOf[string](r)
	payload := r.Schema(t, true, "")
	r.SchemaFromRef(payload.Ref).Properties["blob"] = &huma.Schema{
		Type: huma.TypeString, Description: "Set if this is a preview of a large payload, which getEvent has whole.",
	}
	s := object(fields{
		"id": text, "seq": schemaOf[int64](r), "time": schemaOf[time.Time](r),
		"session": text, "run": text, "source": schemaOf[event.Source](r), "data": payload,
	})
	maps.Copy(s.Properties, huma.SchemaFromType(r, reflect.TypeFor[event.Parent]()).Properties)
	return member{t.Name() + "Event", data.Type(), s}
}
