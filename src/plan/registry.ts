// Every rule. Each declares itself when its module loads.
import '../../transforms/index.js';
import '../edit/finish/rules.js';
import './rules.js';

export { RULES } from '../edit/rule.js';
