package chat

import (
	"context"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/chat/editor"
	"github.com/reins/reins/internal/chat/screen"
)

const (
	// frameTime gathers what arrives at nearly the same time into one drawing.
	frameTime = 8 * time.Millisecond
	// lookAgain is how often the chat looks for changes that the log does not hold.
	lookAgain = time.Second
)

// A model is the state of a chat. Only Update touches it: work that may block runs
// apart, and returns a [next].
type model struct {
	ctx    context.Context
	opts   Options
	rt     *reins.Runtime
	screen *screen.Screen
	page   *page
	talk   *talk

	// overlay are the settings that go with each prompt, and that no session keeps.
	overlay     reins.Settings
	draft       editor.Editor
	attachments []reins.Attachment
	history     *editor.History
	// completion and picker are nil unless they are open.
	completion *completion
	picker     *picker
	// recalled is set while the draft is an entry of the history, for which no menu opens.
	recalled bool
	lastKey  time.Time
	// hint stands in for the status line until the next key.
	hint string
	// leaving is the key that would leave if it were pressed again.
	leaving string

	// tasks wait their turn, so that what is entered takes effect in order.
	tasks   []func()
	working bool
	cmds    []tea.Cmd
	// drawing and spinning are set while a timer for that is running.
	drawing, spinning bool
	fault             error
}

// A next is what the model does when some work has finished.
type next func()

// A work may block, and must not touch the model.
type work func(context.Context) (next, error)

func newModel(ctx context.Context, opts Options, s *screen.Screen) *model {
	columns, _ := s.Size()
	m := &model{
		ctx: ctx, opts: opts, rt: opts.Runtime, screen: s, page: newPage(opts.Color, columns),
		overlay: opts.First.Settings, attachments: opts.First.Attachments, lastKey: time.Now(),
	}
	if m.talk = m.newTalk(opts.Session, resumed); opts.Fresh {
		m.talk.origin = created
	}
	var err error
	if m.history, err = editor.OpenHistory(opts.History); err != nil {
		m.page.fail(err)
	}
	return m
}

func (m *model) Init() tea.Cmd {
	m.queue(func() { m.do(m.vital(m.open(m.talk))) })
	if text := m.opts.First.Text; text != "" {
		m.queue(func() { m.send(text, false) })
	}
	m.poll()
	return m.commit()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	columns, _ := m.screen.Size()
	m.page.Resize(columns)
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.ResumeMsg:
		m.retake()
	case frame:
		m.draw()
		return m, m.flush()
	case next:
		if msg != nil {
			msg()
		}
	}
	return m, m.commit()
}

// View is empty, as [model.draw] does the drawing.
func (m *model) View() tea.View { return tea.View{} }

// A frame says that it is time to draw.
type frame struct{}

// commit starts the tasks whose turn it is, and sees that the screen is drawn.
func (m *model) commit() tea.Cmd {
	for !m.working && len(m.tasks) > 0 {
		task := m.tasks[0]
		m.tasks = m.tasks[1:]
		task()
	}
	if !m.drawing {
		m.drawing = true
		m.start(tea.Tick(frameTime, func(time.Time) tea.Msg { return frame{} }))
	}
	return m.flush()
}

func (m *model) flush() tea.Cmd {
	cmds := m.cmds
	m.cmds = nil
	return tea.Batch(cmds...)
}

func (m *model) start(cmd tea.Cmd) { m.cmds = append(m.cmds, cmd) }

func (m *model) after(wait time.Duration, then next) {
	m.start(tea.Tick(wait, func(time.Time) tea.Msg { return then }))
}

// queue has a task wait for those before it, and for the work that they [model.do].
func (m *model) queue(task func()) { m.tasks = append(m.tasks, task) }

// do is [model.aside] for the quick work of a task, which the next task waits for.
func (m *model) do(w work) {
	m.working = true
	m.aside(func(ctx context.Context) (next, error) {
		then, err := w(ctx)
		return func() {
			if m.working = false; then != nil {
				then()
			}
		}, err
	})
}

// aside runs work in the background, and shows its error.
func (m *model) aside(w work) {
	m.start(func() tea.Msg {
		then, err := w(m.ctx)
		return next(func() {
			if err != nil {
				m.page.fail(err)
			}
			if then != nil {
				then()
			}
		})
	})
}

// vital has the chat end with the error of work that it cannot go on without.
func (m *model) vital(w work) work {
	return func(ctx context.Context) (next, error) {
		then, err := w(ctx)
		if err != nil {
			return func() { m.abandon(fmt.Errorf("reading the session: %w", err)) }, nil
		}
		return then, nil
	}
}

// abandon ends the chat with an error, and starts nothing that was waiting.
func (m *model) abandon(err error) {
	m.fault, m.tasks = err, nil
	m.start(tea.Quit)
}

func (m *model) poll() {
	m.after(lookAgain, func() {
		m.refresh()
		m.poll()
	})
}

// retake has the terminal back from another program.
func (m *model) retake() {
	if err := m.screen.Take(); err != nil {
		m.abandon(err)
	}
	if a := m.talk.ask; a != nil {
		a.conceal()
	}
}
