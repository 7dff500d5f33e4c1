// The compiler's own nodes, without ts-morph's wrappers: we only read, and a wrapper costs time for each node.
export { ts } from 'ts-morph';
