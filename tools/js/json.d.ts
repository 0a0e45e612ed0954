// Parsed JSON is unknown, so that the code has to say what it expects.
interface JSON {
  parse(text: string): unknown;
}
