/** Reads what nbreg/widgets/wire.py writes. */
export function decoded<T>(text: string, buffers: DataView[]): T {
  return JSON.parse(text, (_, value) => (typeof value?.$ === "number" ? buffers[value.$] : value));
}
