// The compiler's own nodes, without ts-morph's wrappers: we only read, and a wrapper costs time for each node.
// The build bundles only the members that are named as `ts.name`: see src/build/parser.ts.
export { ts } from 'ts-morph';
