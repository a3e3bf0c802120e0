import{a,b}from"./chunk-FNXJYXS5.js";export{a as relocate,b as shrink};//node-do-not-add-exception-line
