/** Random ids differ between runs, but must be the same id in the same places. */
export function withNumberedIds(transcript) {
  const ids = [];
  const number = (id) => `id-${ids.includes(id) ? ids.indexOf(id) : ids.push(id) - 1}`;
  return JSON.parse(JSON.stringify(transcript).replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, number));
}
