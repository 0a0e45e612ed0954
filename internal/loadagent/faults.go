//go:build unix

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// trace tells a test how far the agent has come, and gives it a moment to act on that.
func trace(step string) {
	if *traceFile == "" || step == "" {
		return
	}
	file, err := os.OpenFile(*traceFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, os.Getpid(), step)
	time.Sleep(2 * time.Millisecond)
}

// startDaemon leaves a process that keeps the agent's pipes open after its death.
func startDaemon() {
	daemon := exec.Command("sleep", "300")
	daemon.Stdin, daemon.Stdout, daemon.Stderr = os.Stdin, os.Stdout, os.Stderr
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		log.Fatal(err)
	}
}
