export const messageBox = () => document.getElementById("message");

export const focusMessage = () => messageBox()?.focus();
