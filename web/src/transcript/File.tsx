import { useQuery } from "@tanstack/react-query";
import { Download, FileText } from "lucide-react";
import { use, useEffect, useState } from "react";
import { reins } from "../app/api.ts";
import { oneLine } from "../markdown/text.ts";
import type { Attachment } from "../session/model.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { bytes } from "./format.ts";
import { ScopeContext } from "./scope.ts";

/** Not SVG, which can hold a script that would run as this page if the picture were opened in a tab. */
const pictures = new Set(["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"]);

/** An attachment or an artifact: a picture that opens, or a file to save. */
export function FileView({ file }: { file: Attachment }) {
  const { session } = use(ScopeContext);
  const [broken, setBroken] = useState(false);
  const [enlarged, setEnlarged] = useState(false);
  const isPicture = pictures.has(file.media_type) && !broken;
  const { data, error, refetch } = useQuery({
    queryKey: ["blob", session, file.blob],
    queryFn: ({ signal }) => reins.blob(session, file.blob, { signal }),
    enabled: isPicture,
    staleTime: "static",
    gcTime: 60_000,
  });
  const url = useObjectURL(isPicture ? data : undefined, file.media_type);
  const name = oneLine(file.name);

  async function save() {
    const blob = data ?? (await refetch()).data;
    if (!blob) return;
    const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  if (!isPicture || error) {
    return (
      <button type="button" className="file" title={`Save ${name}`} onClick={save}>
        <FileText />
        <span className="truncate">{name}</span> <small>{error ? error.message : bytes(file.size)}</small>
        <Download />
      </button>
    );
  }
  return (
    <>
      <button type="button" className="picture" aria-label={`Enlarge ${name}`} onClick={() => setEnlarged(true)}>
        {url && <img src={url} alt={name} onError={() => setBroken(true)} />}
      </button>
      {enlarged && (
        <Dialog title={name} wide onClose={() => setEnlarged(false)}>
          <div className="picture-large">
            <img src={url} alt={name} />
            <Button onClick={save}>
              <Download /> Save ({bytes(file.size)})
            </Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

function useObjectURL(blob: Blob | undefined, type: string): string | undefined {
  const [url, setURL] = useState<string>();
  useEffect(() => {
    if (!blob) return;
    const created = URL.createObjectURL(new Blob([blob], { type }));
    setURL(created);
    return () => URL.revokeObjectURL(created);
  }, [blob, type]);
  return url;
}
