package launch

// Offline reports whether the harness's sessions are read without starting it.
func (h *Harness) Offline() bool {
	_, offline := h.offlineReader("")
	return offline
}
