import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, CornerLeftUp, Folder, FolderGit2, FolderSearch, House } from "lucide-react";
import { useState } from "react";
import { reins, useNode, useServer } from "../app/api.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog, openDialog } from "../ui/dialogs.tsx";
import { Failure } from "../ui/Failure.tsx";
import { isComposing, useListbox } from "../ui/listbox.ts";
import { Menu, MenuChoices, MenuItem, MenuSeparator } from "../ui/Menu.tsx";
import { folderName, fromHome, projectOf } from "./projects.ts";
import { useSessions } from "./queries.ts";

type Props = { dir: string; onChange: (dir: string) => void };

const mostRecent = 8;

export function WorkspacePicker({ dir, onChange }: Props) {
  const server = useServer();
  const used = useSessions().data?.map(projectOf) ?? [];
  const dirs = [...new Set([dir, server.dir, ...used])].slice(0, mostRecent);
  const trigger = (
    <button type="button" className="workspace" aria-label={`Workspace: ${folderName(dir)}`}>
      <span className="truncate">{folderName(dir)}</span>
      <ChevronDown />
    </button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuChoices
        label="Recent projects"
        value={dir}
        choices={dirs.map((value) => ({
          value,
          icon: Folder,
          label: folderName(value),
          detail: fromHome(value, server.user_home),
        }))}
        onChange={onChange}
      />
      <MenuSeparator />
      <MenuItem
        icon={FolderSearch}
        label="Browse folders"
        onClick={() => openDialog(<FolderDialog dir={dir} onChange={onChange} />)}
      />
    </Menu>
  );
}

/** The field holds a folder, and after its last slash the start of a name in it. */
function FolderDialog({ dir, onChange }: Props) {
  const { user_home: home } = useServer();
  const slash = dir.startsWith("/") ? "/" : "\\";
  const inside = (path: string) => fromHome(path, home).replace(/[/\\]?$/, slash);
  const [typed, setTyped] = useState(inside(dir));
  const cut = Math.max(typed.lastIndexOf("/"), typed.lastIndexOf(slash)) + 1;
  const [path, name] = [typed.slice(0, cut) || "~", typed === "~" ? "" : typed.slice(cut)];
  const query = { path, hidden: name.startsWith("."), node: useNode() };
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["folders", query],
    queryFn: ({ signal }) => reins.get("/v1/folders", { query, signal }),
    placeholderData: keepPreviousData,
  });
  const folders = data?.folders.filter((folder) => folder.name.toLowerCase().includes(name.toLowerCase())) ?? [];
  const open = (folder: { path: string }) => setTyped(inside(folder.path));
  const list = useListbox(folders, open, { resetOn: typed, first: name ? 0 : -1 });

  const chosen = !isPlaceholderData && (name ? data?.folders.find((folder) => folder.name === name) : data)?.path;
  function choose() {
    if (!chosen) return;
    onChange(chosen);
    closeDialog();
  }
  return (
    <Dialog title="Choose a workspace" description="The agent works in this folder." wide onClose={closeDialog}>
      <div className="folder-path">
        <input
          className="field"
          role="combobox"
          aria-label="Folder"
          aria-expanded={folders.length > 0}
          value={typed}
          spellCheck={false}
          autoCapitalize="off"
          {...list.field}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={(event) => {
            if (list.handleKey(event) || event.key !== "Enter" || isComposing(event)) return;
            event.preventDefault(); // or it presses the button that gets the focus back
            choose();
          }}
        />
        <IconButton
          icon={CornerLeftUp}
          label="Parent folder"
          disabled={!data?.parent}
          onClick={() => data?.parent && open({ path: data.parent })}
        />
        <IconButton icon={House} label="Home folder" onClick={() => open({ path: home })} />
      </div>
      <div className="folder-list">
        {folders.length > 0 && (
          <div role="listbox" aria-label="Folders" {...list.box}>
            {folders.map((folder, at) => (
              <div key={folder.path} className="menu-item" {...list.option(at)}>
                {folder.repository ? <FolderGit2 /> : <Folder />}
                <span className="truncate">{folder.name}</span>
                {folder.repository && <small className="muted">git</small>}
              </div>
            ))}
          </div>
        )}
        {data && folders.length === 0 && (
          <p className="menu-note">{name ? "No folder here has that name." : "There are no folders in this one."}</p>
        )}
        {data?.more && <p className="menu-note">There are too many to list. Type a whole name, and a slash.</p>}
        <Failure error={error} />
      </div>
      <div className="dialog-actions">
        <Button onClick={closeDialog}>Cancel</Button>
        <Button variant="primary" disabled={!chosen} onClick={choose}>
          Use this folder
        </Button>
      </div>
    </Dialog>
  );
}
