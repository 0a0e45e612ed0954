import { FileText, Paperclip, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useShortcut } from "../app/shortcuts.tsx";
import { bytes } from "../transcript/format.ts";
import { IconButton } from "../ui/Button.tsx";
import { limits } from "./attachments.ts";

type Add = { onAdd: (files: File[]) => void };

export function AttachButton({ onAdd }: Add) {
  const input = useRef<HTMLInputElement>(null);
  const choose = () => input.current?.click();
  useShortcut("attach", choose);
  return (
    <>
      <IconButton icon={Paperclip} label="Attach files" onClick={choose} />
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onAdd([...(target.files ?? [])]);
          target.value = "";
        }}
      />
    </>
  );
}

/** Takes the files that are dropped anywhere on the page. */
export function DropZone({ onAdd }: Add) {
  const [depth, setDepth] = useState(0);
  const handle = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    // Each element that is crossed is entered before the last is left.
    if (event.type === "dragenter") setDepth((n) => n + 1);
    if (event.type === "dragleave") setDepth((n) => Math.max(0, n - 1));
    if (event.type !== "drop") return;
    setDepth(0);
    onAdd([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragenter", "dragover", "dragleave", "drop"] as const) {
      addEventListener(type, (event) => handle(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  if (depth === 0) return null;
  return (
    <div className="drop-zone">
      <Paperclip />
      <strong>Drop to attach</strong>
      Up to {limits.files} files of {limits.fileMiB} MiB each
    </div>
  );
}

const keys = new WeakMap<File, number>();
let lastKey = 0;
const keyOf = (file: File) => keys.get(file) ?? keys.set(file, ++lastKey).get(file);

export function FileList({ files, onRemove }: { files: File[]; onRemove: (file: File) => void }) {
  if (files.length === 0) return null;
  return (
    <ul className="composer-files" aria-label="Attachments">
      {files.map((file) => (
        <li key={keyOf(file)}>
          <Thumbnail file={file} />
          <span className="menu-text">
            <span className="truncate">{file.name}</span>
            <small>{bytes(file.size)}</small>
          </span>
          <IconButton icon={X} size="small" label={`Remove ${file.name}`} onClick={() => onRemove(file)} />
        </li>
      ))}
    </ul>
  );
}

function Thumbnail({ file }: { file: File }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    if (!/^image\/(png|jpeg|gif|webp)$/.test(file.type)) return;
    const made = URL.createObjectURL(file);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [file]);
  return (
    <span className="thumbnail">{url ? <img src={url} alt="" onError={() => setUrl(undefined)} /> : <FileText />}</span>
  );
}
