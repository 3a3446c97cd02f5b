; A per-user installer. wrap.py defines VERSION, FOLDER, ICON and OUTPUT.
; "uninstall.exe /S /PURGE" also removes the environments, without asking.
Unicode true
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!endif
!include MUI2.nsh
!include FileFunc.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\GPU Wizard"
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
; Through Explorer, so that the wizard does not inherit an administrator's rights.
!define MUI_FINISHPAGE_RUN "$WINDIR\explorer.exe"
!define MUI_FINISHPAGE_RUN_PARAMETERS "$\"$INSTDIR\gpu-wizard-window.exe$\""

Name "GPU Wizard"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\GPU Wizard"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
BrandingText "GPU Wizard ${VERSION}"

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString Purge ${LANG_ENGLISH} "Also remove the environments that GPU Wizard made (PyTorch and the like)?$\n$\nChoose No to go on using them."
LangString Purge ${LANG_SIMPCHINESE} "是否同时删除 GPU Wizard 创建的环境（PyTorch 等）？$\n$\n如果还想继续使用它们，请选择“否”。"
LangString Running ${LANG_ENGLISH} "Please close GPU Wizard first."
LangString Running ${LANG_SIMPCHINESE} "请先关闭 GPU Wizard。"

VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName "GPU Wizard"
VIAddVersionKey /LANG=0 FileDescription "GPU Wizard Setup"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "The GPU Wizard contributors, MIT licence"

; Deleting a program fails while it runs. _internal is only ours if the program stands beside it.
!macro RemoveProgram
  retry:
  ClearErrors
  Delete "$INSTDIR\gpu-wizard-window.exe"
  IfErrors 0 closed
    MessageBox MB_RETRYCANCEL "$(Running)" /SD IDCANCEL IDRETRY retry
    Abort
  closed:
  IfFileExists "$INSTDIR\gpu-wizard.exe" 0 +2
    RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\gpu-wizard.exe"
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${FOLDER}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\GPU Wizard.lnk" "$INSTDIR\gpu-wizard-window.exe"
  WriteRegStr HKCU "${ENTRY}" DisplayName "GPU Wizard"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\gpu-wizard-window.exe"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 "/PURGE" $1
  IfErrors 0 purge
  MessageBox MB_YESNO|MB_ICONQUESTION|MB_DEFBUTTON2 "$(Purge)" /SD IDNO IDNO keep
  purge:
    nsExec::ExecToLog '"$INSTDIR\gpu-wizard.exe" uninstall --yes'
    Delete "$LOCALAPPDATA\gpu-wizard\settings.json"
    Delete "$LOCALAPPDATA\gpu-wizard\Logs\*.log"
    RMDir "$LOCALAPPDATA\gpu-wizard\Logs"
    RMDir "$LOCALAPPDATA\gpu-wizard"
  keep:
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\GPU Wizard.lnk"
  DeleteRegKey HKCU "${ENTRY}"
  DeleteRegValue HKCU "Software\Microsoft\Windows\CurrentVersion\RunOnce" "GPU Wizard"
SectionEnd
