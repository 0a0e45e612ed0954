export interface Upload {
  name: string;
  data: string;
}

const mebibyte = 1 << 20;
// The total is what fits, in base64, in a request of 64 MiB.
export const limits = { files: 20, fileMiB: 20, totalMiB: 47, promptMiB: 8 };

/** Adds what fits to a message's files, and says why the rest does not. */
export function admit(have: File[], offered: File[]): { files: File[]; refusal?: string } {
  const large = offered.filter((file) => file.size > limits.fileMiB * mebibyte);
  const files = [...have];
  const surplus: File[] = [];
  const heavy: File[] = [];
  for (const file of offered.filter((file) => !large.includes(file))) {
    const total = files.reduce((sum, { size }) => sum + size, file.size);
    if (files.length >= limits.files) surplus.push(file);
    else if (total > limits.totalMiB * mebibyte) heavy.push(file);
    else files.push(file);
  }
  const refusals = [
    large.length > 0 &&
      `An attachment may be ${limits.fileMiB} MiB at most, so ${leftOut(large)}. Name its path instead.`,
    surplus.length > 0 && `A message takes ${limits.files} attachments at most, so ${leftOut(surplus)}.`,
    heavy.length > 0 && `A message takes ${limits.totalMiB} MiB of attachments at most, so ${leftOut(heavy)}.`,
  ];
  return { files, refusal: refusals.filter(Boolean).join(" ") || undefined };
}

const leftOut = (files: File[]) =>
  `${files.length === 1 ? `${files[0]?.name} was` : `${files.length} files were`} left out`;

export function checkLength(prompt: string) {
  if (new Blob([prompt]).size <= limits.promptMiB * mebibyte) return;
  throw new Error(`A prompt may be ${limits.promptMiB} MiB at most. Attach the text as a file instead.`);
}

/** The server works out the media type, from the data: a browser goes by the name, and takes a.ts for a video. */
export function upload(file: File): Promise<Upload> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).split("base64,")[1] ?? "" });
    reader.onerror = () =>
      reject(new Error(`The attachment ${file.name} could not be read: it is a folder, or it has changed. Remove it.`));
    reader.readAsDataURL(file);
  });
}
