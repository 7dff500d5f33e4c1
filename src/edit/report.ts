/** A finding as a transform gives it: at offsets in the tree that the transform saw. Only a rule makes one. */
export interface Report {
  rule: string;
  severity: 'blocker' | 'warning' | 'note';
  message: string;
  fix: string;
  path: string;
  start: number;
  end: number;
  link?: string;
  diff?: string;
  rewriteOnly?: boolean;
}
