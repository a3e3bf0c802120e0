import{a,b}from"./chunk-AQMMDSNG.js";export{a as folderOf,b as folderOfFiles};//node-do-not-add-exception-line
